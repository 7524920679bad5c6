// Folds the elements of one pair of braces into a pattern (SPARQL 1.1, sections 18.2.2.6 and 18.2.2.8).
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "host/query/query_reader.hpp"

namespace millrace::algebra {

// A group with its own filters still apart, since OPTIONAL makes them its conditions.
struct GroupParts {
  PatternPtr pattern;
  std::vector<Expression> filters;
};

// Triples and paths that nothing but filters comes between.
struct TripleBlock {
  std::vector<TriplePattern> triples;
  std::vector<PatternPtr> paths;
};

class GroupBuilder {
 public:
  explicit GroupBuilder(const QueryReader& reader) : reader_(&reader) {}

  // For the parser to add to. Every element but a filter ends it.
  TripleBlock& block() { return block_; }

  void filter(Expression condition) { filters_.push_back(std::move(condition)); }
  void join(const PatternPtr& pattern);
  void optional(GroupParts parts, SourceRange range);
  void minus(PatternPtr pattern, SourceRange range);
  void bind(Extend::Binding binding, SourceRange variable_range, SourceRange range);

  // `range` is that of the braces.
  GroupParts finish(SourceRange range);

 private:
  template <class Node>
  Node& continue_list(SourceRange range);

  void end_block();
  void end_list();
  void add_operand(const PatternPtr& pattern);
  void add_to_scope(const Pattern& pattern);
  PatternPtr take_operands(SourceRange range_if_empty);

  const QueryReader* reader_;
  TripleBlock block_;
  std::vector<PatternPtr> operands_;  // To be joined. None while there is a `list_`, which has taken them.
  std::optional<Pattern> list_;       // A LeftJoin, Minus or Extend that the next element may add to.
  std::vector<Expression> filters_;
  std::unordered_set<Variable> in_scope_;
};

PatternPtr apply_filters(const QueryReader& reader, GroupParts parts);

}  // namespace millrace::algebra
