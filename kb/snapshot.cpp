#include "kb/snapshot.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "kernels/error.hpp"

namespace millrace {
namespace {

using snapshot::Damage;

// Up to this size, checking the blocks that no query reads takes about as long as starting the program.
constexpr std::size_t most_bytes_checked_whole = std::size_t{4} << 20U;

}  // namespace

bool is_snapshot(const std::string& path) {
  if (std::error_code unused; path == "-" || !std::filesystem::is_regular_file(path, unused)) return false;
  std::array<char, snapshot::signature.size()> start{};
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), start.size());
  return snapshot::starts_as_snapshot({start.data(), static_cast<std::size_t>(file.gcount())});
}

Snapshot::Snapshot(std::string path) : path_(std::move(path)), file_(path_) {
  if (!snapshot::starts_as_snapshot(file_.bytes()))
    throw IoError(Place{path_}, "this is not a snapshot",
                  "`millrace kb build` makes one; unpack a compressed one first");
  try {
    read_directory();
    if (file_.bytes().size() <= most_bytes_checked_whole) check_all_blocks();
  } catch (const Damage& damage) {
    refuse(damage);
  }
}

void Snapshot::read_directory() {
  const std::string_view file = file_.bytes();
  const snapshot::Header header = snapshot::decode_header(file);
  if (header.version != snapshot::version) {
    throw IoError(Place{path_},
                  fmt::format("the snapshot has format version {}, and this release reads only version {}",
                              header.version, snapshot::version),
                  "use a later release, or build the snapshot again with this one");
  }
  if (header.file_bytes != file.size())
    throw Damage(fmt::format("it has {} bytes, and was written with {}", file.size(), header.file_bytes));
  const std::string_view directory = file.substr(std::min<std::uint64_t>(header.directory_offset, file.size()));
  if (snapshot::checksum_of(directory) != header.directory_checksum) throw Damage("its directory fails its checksum");
  documents_ = snapshot::decode_directory(directory);
}

std::string_view Snapshot::checked_bytes(const snapshot::BlockPlace& place) const {
  const std::string_view file = file_.bytes();
  const std::string_view stored = file.substr(std::min<std::uint64_t>(place.offset, file.size()), place.stored_bytes);
  if (snapshot::checksum_of(stored) != place.checksum)
    throw Damage(fmt::format("the block at byte {} fails its checksum", place.offset));
  return stored;
}

void Snapshot::check_all_blocks() const {
  for (const snapshot::Document& document : documents_) {
    for (const snapshot::Part& part : document.parts) {
      for (const snapshot::BlockPlace& place : part.blocks) static_cast<void>(checked_bytes(place));
    }
  }
}

snapshot::Block Snapshot::read(const snapshot::Part& part, const snapshot::BlockPlace& place, std::string& room) const {
  try {
    const std::string_view stored = checked_bytes(place);
    room.resize(place.unpacked_bytes);
    if (ZSTD_decompress(room.data(), room.size(), stored.data(), stored.size()) != room.size())
      throw Damage(fmt::format("the block at byte {} does not unpack to its size", place.offset));
    snapshot::Block block = snapshot::decode_block(room);
    if (part.lists_graphs() && !block.subjects.empty()) throw Damage("it has statements with no predicate");
    return block;
  } catch (const Damage& damage) {
    refuse(damage);
  }
}

void Snapshot::refuse(const Damage& damage) const {
  throw IoError(Place{path_}, fmt::format("the snapshot is damaged: {}", damage.what()),
                "copy it again, or build it again with `millrace kb build`");
}

}  // namespace millrace
