// Sorts statements into a snapshot's parts as they come. Each part has one open block, so memory does not grow with
// the KB. How parts and blocks are cut is this writer's choice, and no part of the format.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "kb/atomic_file.hpp"
#include "kb/dictionary.hpp"
#include "kb/snapshot_format.hpp"
#include "kb/triple.hpp"

namespace millrace {

class SnapshotWriter {
 public:
  // The triples of `by_object` get a part for each object. Open blocks take about `memory_bytes` at most.
  SnapshotWriter(AtomicFile& file, std::string_view by_object, std::uint64_t memory_bytes);

  // What is added from here on goes into it. It has no parts yet.
  void begin_document(snapshot::Document document);

  // Passes over a triple that is not of the document's kinds. An unbound `graph` is the default graph.
  void add(const TermsView& terms, const Triple& triple, TermId graph);

  // Each named graph must be listed, also if none of its triples is kept.
  void list_graph(const Spelling& name);

  // Leaves the file to be committed.
  void finish();

  [[nodiscard]] std::uint64_t statements() const { return statements_; }
  [[nodiscard]] std::uint64_t bytes() const { return end_; }

 private:
  struct OpenBlock {
    Dictionary terms;
    snapshot::Block rows;

    [[nodiscard]] std::uint64_t bytes() const;
  };

  struct OpenPart {
    snapshot::Part part;
    bool is_held_whole = false;
    std::unique_ptr<OpenBlock> block;
  };

  OpenPart& part_for(const Spelling& predicate, const Spelling& object);
  OpenPart& part_of(TermId predicate, TermId object);
  template <class Fill>
  void add_to(OpenPart& open, const Fill& fill);
  void close_block(OpenPart& open);
  void close_blocks();
  void end_document();

  AtomicFile& file_;
  std::uint64_t most_open_bytes_;
  Dictionary keys_;  // The terms of the parts' kinds.
  TermId by_object_;
  TermId any_blank_node_;
  std::vector<snapshot::Document> documents_;
  std::map<std::pair<TermId, TermId>, OpenPart> parts_;  // Of the last document.
  std::size_t parts_with_object_ = 0;
  std::uint64_t open_bytes_ = 0;
  std::uint64_t statements_ = 0;
  std::uint64_t end_ = snapshot::header_bytes;
};

}  // namespace millrace
