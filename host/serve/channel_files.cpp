#include "host/serve/channel_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "io/state/archive.hpp"
#include "kb/atomic_file.hpp"
#include "kb/snapshot_format.hpp"
#include "kernels/error.hpp"

namespace millrace::serve {
namespace {

constexpr std::uint64_t usual_file_bytes = std::uint64_t{4} << 20U;
constexpr std::size_t id_digits = 20;

struct RecordHead {
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;
  std::uint32_t own_checksum = 0;  // Without it, a damaged size could pass for a record that was cut short.

  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  [[nodiscard]] std::uint32_t right_checksum() const {
    return snapshot::checksum_of(bytes().substr(0, offsetof(RecordHead, own_checksum)));
  }
};

IoError damaged_log(const std::filesystem::path& path, const std::string& cause) {
  return {Place{path}, "the state is damaged: " + cause,
          "put back a copy of the folder, or remove it to start from the beginning"};
}

// Makes its entries, and its own, last through a loss of power.
void sync_folder(const std::filesystem::path& folder) {
  for (const std::filesystem::path& each : {folder, folder.parent_path()}) {
    if (const int failure = sync_to_disk(each))
      throw IoError("cannot write the state: " + std::generic_category().message(failure));
  }
}

}  // namespace

ChannelFiles::ChannelFiles(std::filesystem::path folder, const Restore& restore) : folder_(std::move(folder)) {
  if (std::filesystem::create_directories(folder_)) sync_folder(folder_.parent_path());
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == ".log" && stem.size() == id_digits && stem.starts_with('0') &&
        stem.find_first_not_of("0123456789") == std::string::npos)
      firsts_.push_back(std::stoull(stem));
  }
  std::ranges::sort(firsts_);
  for (std::uint64_t next = 0; const std::uint64_t first : firsts_) {
    if (next != 0 && first != next) throw damaged_log(path_of(first), "messages before this file are missing");
    next = read(first, first == firsts_.back(), restore);
  }
}

ChannelFiles::~ChannelFiles() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::filesystem::path ChannelFiles::path_of(std::uint64_t first_id) const {
  return folder_ / fmt::format("{:0{}}.log", first_id, id_digits);
}

// Returns the id after its last.
std::uint64_t ChannelFiles::read(std::uint64_t id, bool is_last, const Restore& restore) {
  const std::filesystem::path path = path_of(id);
  std::string bytes(std::filesystem::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    throw damaged_log(path, "it cannot be read");
  for (size_ = 0; size_ < bytes.size();) {
    const std::string_view rest = std::string_view(bytes).substr(size_);
    RecordHead head;
    if (rest.size() >= sizeof head) std::memcpy(&head, rest.data(), sizeof head);
    const bool has_head = head.own_checksum == head.right_checksum();
    const std::string_view body = has_head ? rest.substr(sizeof head, head.size) : "";
    if (!has_head || body.size() != head.size || snapshot::checksum_of(body) != head.checksum) {
      const std::string_view after = rest.substr(std::min(rest.size(), sizeof head + body.size()));
      if (is_last && after.find_first_not_of('\0') == std::string_view::npos) break;
      throw damaged_log(path, fmt::format("the record at byte {} fails its checksum", size_));
    }
    std::uint64_t stamp = 0;
    std::vector<std::string_view> texts;
    Archive::reading(body)(stamp, texts);
    for (const std::string_view text : texts) restore(id++, stamp, text);
    size_ += sizeof head + body.size();
  }
  return id;
}

void ChannelFiles::append(std::uint64_t first_id, std::uint64_t stamp, const std::vector<std::string>& texts) {
  if (descriptor_ < 0 && !firsts_.empty()) open_last();
  if (firsts_.empty() || size_ >= usual_file_bytes) {
    firsts_.push_back(first_id);
    size_ = 0;
    open_last();
  }
  std::string record(sizeof(RecordHead), '\0');
  std::vector<std::string_view> views(texts.begin(), texts.end());
  Archive::writing(record)(stamp, views);
  const std::string_view body = std::string_view(record).substr(sizeof(RecordHead));
  RecordHead head{body.size(), snapshot::checksum_of(body)};
  head.own_checksum = head.right_checksum();
  head.bytes().copy(record.data(), sizeof head);
  for (std::size_t done = 0; done < record.size();) {
    const ssize_t more = pwrite(descriptor_, &record[done], record.size() - done, static_cast<off_t>(size_ + done));
    if (more < 0) fail();
    done += more;
  }
  if (fdatasync(descriptor_) != 0) fail();
  size_ += record.size();
}

void ChannelFiles::open_last() {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = open(path_of(firsts_.back()).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0 || ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) fail();
  sync_folder(folder_);
}

void ChannelFiles::fail() const {
  const std::string cause = std::generic_category().message(errno);
  [[maybe_unused]] const int cut = ftruncate(descriptor_, static_cast<off_t>(size_));
  throw IoError("cannot write the state: " + cause);
}

void ChannelFiles::forget_before(std::uint64_t id) {
  std::error_code failure;
  while (firsts_.size() > (size_ > 0 ? 1 : 2) && firsts_[1] <= id) {
    std::filesystem::remove(path_of(firsts_.front()), failure);
    if (failure) return;
    firsts_.pop_front();
  }
}

}  // namespace millrace::serve
