// What has become of some quads and named graphs. It is filled, sealed, and then only read.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kb/dictionary.hpp"
#include "kb/triple.hpp"

namespace millrace {

// Spellings of a subject, predicate, object and graph. The last is empty for the default graph, and the others are for
// a named graph itself.
using QuadText = std::array<std::string_view, 4>;

constexpr QuadText itself(std::string_view graph) { return {{{}, {}, {}, graph}}; }

QuadText text_of(const TermsView& terms, const Triple& triple, std::string_view graph);

class EditSet {
 public:
  enum class State : std::uint8_t {
    added,
    removed,
    removed_from_files,  // They are known to have it.
  };

  // A query reads by predicate, so that comes first. It is unbound for a graph itself.
  struct Key {
    TermId predicate = unbound;
    TermId graph = unbound;
    TermId subject = unbound;
    TermId object = unbound;

    [[nodiscard]] Triple triple() const { return {subject, predicate, object}; }
    auto operator<=>(const Key&) const = default;
  };

  struct Edit {
    Key key;
    State state = State::added;

    [[nodiscard]] bool adds() const { return state == State::added; }
  };

  // The last word on a quad counts. A triple that is added makes its graph.
  void add(const QuadText& quad);
  void remove(const QuadText& quad);
  void copy(const EditSet& from, const Edit& edit);
  void seal();

  [[nodiscard]] std::span<const Edit> edits() const { return edits_; }
  [[nodiscard]] std::span<const Edit> edits_of(TermId predicate) const;
  [[nodiscard]] bool has_removals() const { return has_removals_; }

  // Null if it says nothing of that. `graph` is one of its own ids, and the triple's are those of `terms`.
  [[nodiscard]] const Edit* find(const QuadText& quad) const;
  [[nodiscard]] const Edit* find(const TermsView& terms, const Triple& triple, TermId graph) const;

  [[nodiscard]] const Dictionary& terms() const { return terms_; }
  [[nodiscard]] std::string_view text(TermId term) const { return term == unbound ? "" : terms_.text(term); }
  [[nodiscard]] QuadText text(const Key& key) const {
    return {text(key.subject), text(key.predicate), text(key.object), text(key.graph)};
  }

  [[nodiscard]] std::uint64_t bytes() const { return terms_.bytes() + (edits_.size() * sizeof(Edit)); }

 private:
  Key intern(const QuadText& quad);
  [[nodiscard]] const Edit* find(const Key& key) const;

  Dictionary terms_;
  std::vector<Edit> edits_;
  TermId last_made_ = unbound;
  bool has_removals_ = false;
};

}  // namespace millrace
