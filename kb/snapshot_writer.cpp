#include "kb/snapshot_writer.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t full_block_bytes = std::uint64_t{128} << 10U;  // As for text: a chunk fits a core's cache.
constexpr std::uint32_t full_block_terms = 0xFFFF - 3;                 // One more statement's still get 16 bits.

constexpr std::uint64_t enough_open_bytes = std::uint64_t{256} << 20U;

// The directory is read whole, so further objects share their predicate's part.
constexpr std::size_t most_parts_with_object = 4096;

std::string packed(std::string_view bytes) {
  std::string stored(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ZSTD_compress(stored.data(), stored.size(), bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) throw IoError(fmt::format("cannot compress a snapshot: {}", ZSTD_getErrorName(size)));
  stored.resize(size);
  return stored;
}

}  // namespace

std::uint64_t SnapshotWriter::OpenBlock::bytes() const {
  return terms.bytes() + (rows.subjects.size() * 3 * sizeof(std::uint16_t));
}

SnapshotWriter::SnapshotWriter(AtomicFile& file, std::string_view by_object, std::uint64_t memory_bytes)
    : file_(file),
      most_open_bytes_(std::min(memory_bytes, enough_open_bytes)),
      by_object_(keys_.intern(by_object)),
      any_blank_node_(keys_.intern("_:")) {
  file_.write_at(0, snapshot::signature);  // A draft that is left behind is then refused as a damaged snapshot.
}

void SnapshotWriter::begin_document(snapshot::Document document) {
  end_document();
  documents_.push_back(std::move(document));
}

template <class Fill>
void SnapshotWriter::add_to(OpenPart& open, const Fill& fill) {
  if (open.block) {
    open_bytes_ -= open.block->bytes();
  } else {
    open.block = std::make_unique<OpenBlock>();
  }
  fill(*open.block);
  open_bytes_ += open.block->bytes();
  if (open.block->bytes() >= full_block_bytes || open.block->terms.view().count >= full_block_terms) close_block(open);
  if (open_bytes_ > most_open_bytes_) close_blocks();
}

void SnapshotWriter::add(const TermsView& terms, const Triple& triple, TermId graph) {
  OpenPart& open = part_for(terms[triple[1]], terms[triple[2]]);
  if (!open.is_held_whole &&
      !documents_.back().held.covers(TripleKind::of(terms[triple[1]].text(), terms[triple[2]].text())))
    return;
  ++statements_;
  add_to(open, [&](OpenBlock& block) {
    const auto number_of = [&](TermId term) { return static_cast<std::uint16_t>(block.terms.intern(terms[term])); };
    block.rows.subjects.push_back(number_of(triple[0]));
    block.rows.objects.push_back(number_of(triple[2]));
    block.rows.graphs.push_back(graph == unbound ? 0 : number_of(graph));
  });
}

void SnapshotWriter::list_graph(const Spelling& name) {
  add_to(part_of(unbound, unbound), [&](OpenBlock& block) { block.terms.intern(name); });
}

SnapshotWriter::OpenPart& SnapshotWriter::part_for(const Spelling& predicate, const Spelling& object) {
  const TermId key = keys_.intern(predicate);
  if (key != by_object_) return part_of(key, unbound);
  const bool has_room = parts_with_object_ < most_parts_with_object;
  TermId object_key = any_blank_node_;
  if (!object.text().starts_with("_:")) object_key = has_room ? keys_.intern(object) : keys_.view().find(object);
  return part_of(key, has_room || parts_.contains({key, object_key}) ? object_key : unbound);
}

SnapshotWriter::OpenPart& SnapshotWriter::part_of(TermId predicate, TermId object) {
  const auto [at, is_new] = parts_.try_emplace({predicate, object});
  OpenPart& open = at->second;
  if (is_new) {
    const auto text_of = [&](TermId key) { return key == unbound ? "" : keys_.text(key); };
    open.part.kind = TripleKind::of(text_of(predicate), text_of(object));
    open.is_held_whole = documents_.back().held.covers(open.part.kind);
    if (object != unbound) ++parts_with_object_;
  }
  return open;
}

void SnapshotWriter::close_block(OpenPart& open) {
  const std::unique_ptr<OpenBlock> block = std::move(open.block);
  if (!block) return;
  open_bytes_ -= block->bytes();
  for (TermId term = 1; term < block->terms.view().end(); ++term) block->rows.terms.push_back(block->terms.text(term));
  const std::string bytes = snapshot::encode_block(block->rows);
  const std::string stored = packed(bytes);
  file_.write_at(end_, stored);
  open.part.blocks.push_back({end_, static_cast<std::uint32_t>(stored.size()), static_cast<std::uint32_t>(bytes.size()),
                              snapshot::checksum_of(stored)});
  end_ += stored.size();
}

void SnapshotWriter::close_blocks() {
  for (auto& [key, open] : parts_) close_block(open);
}

void SnapshotWriter::end_document() {
  close_blocks();
  for (auto& [key, open] : parts_) {
    if (!open.part.blocks.empty()) documents_.back().parts.push_back(std::move(open.part));
  }
  parts_.clear();
  parts_with_object_ = 0;
}

void SnapshotWriter::finish() {
  end_document();
  const std::string directory = snapshot::encode_directory(documents_);
  const snapshot::Header header{.directory_checksum = snapshot::checksum_of(directory),
                                .directory_offset = end_,
                                .file_bytes = end_ + directory.size()};
  file_.write_at(header.directory_offset, directory);
  file_.write_at(0, snapshot::encode_header(header));
  end_ = header.file_bytes;
}

}  // namespace millrace
