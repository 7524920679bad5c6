#include "io/read/snapshot_source.hpp"

#include <algorithm>

namespace millrace {
namespace {

// Makes `spellings` the chunk's terms, in their order.
void set_terms(const std::vector<std::string_view>& spellings, const BlankScope& scope, Chunk& chunk) {
  std::size_t blocks = 0;
  for (const std::string_view text : spellings) blocks += blocks_for(static_cast<std::uint32_t>(text.size()));
  chunk.blocks.reserve(blocks);
  chunk.entries.reserve(spellings.size());
  std::string label;
  for (std::string_view text : spellings) {
    if (text.starts_with('_') && scope.rewrites(text)) {
      label.clear();
      scope.append(label, text);
      text = label;
    }
    const auto first = static_cast<std::uint32_t>(chunk.blocks.size());
    const auto size = static_cast<std::uint32_t>(text.size());
    chunk.blocks.resize(first + blocks_for(size));
    std::ranges::copy(text, reinterpret_cast<char*>(&chunk.blocks[first]));
    chunk.entries.push_back({first, size, Spelling::of(&chunk.blocks[first], size).hash});
  }
}

// The chunk has the block's terms, and then the predicate.
void add_triples(const snapshot::Block& block, const ReadOptions& options, Chunk& chunk) {
  const TermsView terms = chunk.terms();
  const TermId predicate = terms.end() - 1;
  const bool keeps_all = (options.filter->roles_of(terms[predicate]) & TripleFilter::keeps_all_objects) != 0;
  chunk.triples.reserve(block.subjects.size());
  for (std::size_t row = 0; row < block.subjects.size(); ++row) {
    if (!keeps_all && !options.filter->keeps(terms[predicate], terms[block.objects[row]])) continue;
    const auto at = static_cast<std::uint32_t>(chunk.triples.size());
    chunk.triples.push_back({block.subjects[row], predicate, block.objects[row]});
    if (!options.keep_graphs) continue;
    if (chunk.sections.empty() || chunk.sections.back().name != block.graphs[row])
      chunk.sections.push_back({.name = block.graphs[row], .triples_begin = at});
    chunk.sections.back().triples_end = at + 1;
  }
}

class SnapshotSource final : public ChunkSource {
 public:
  SnapshotSource(const Snapshot& snapshot, std::vector<ChosenBlock> blocks, BlankScope scope)
      : snapshot_(snapshot), blocks_(std::move(blocks)), scope_(std::move(scope)) {}

  Taken take(Workbench& bench, bool /*may_wait*/) override {
    if (taken_ == blocks_.size()) return Taken::end;
    bench.offset = taken_++;
    return Taken::block;
  }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    const auto [part, place] = blocks_[bench.offset];
    snapshot::Block block = snapshot_.read(*part, *place, bench.text);
    auto chunk = std::make_shared<Chunk>();
    if (part->lists_graphs()) {
      set_terms(block.terms, scope_, *chunk);
      for (TermId name = 1; name < chunk->terms().end(); ++name) chunk->sections.push_back({.name = name});
    } else {
      block.terms.push_back(part->kind.predicate);
      set_terms(block.terms, scope_, *chunk);
      add_triples(block, bench.builder.options(), *chunk);
    }
    return chunk;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return blocks_.empty() ? 1.0 : static_cast<double>(taken_) / static_cast<double>(blocks_.size());
  }

 private:
  const Snapshot& snapshot_;
  std::vector<ChosenBlock> blocks_;
  BlankScope scope_;
  std::size_t taken_ = 0;
};

}  // namespace

std::vector<ChosenBlock> blocks_to_read(const snapshot::Document& document, const ReadOptions& options) {
  std::vector<ChosenBlock> blocks;
  for (const snapshot::Part& part : document.parts) {
    if (part.lists_graphs() ? !options.keep_graphs : !options.filter->kinds().overlaps(part.kind)) continue;
    for (const snapshot::BlockPlace& place : part.blocks) blocks.push_back({&part, &place});
  }
  return blocks;
}

std::unique_ptr<ChunkSource> make_snapshot_source(const Snapshot& snapshot, std::vector<ChosenBlock> blocks,
                                                  BlankScope scope) {
  return std::make_unique<SnapshotSource>(snapshot, std::move(blocks), std::move(scope));
}

}  // namespace millrace
