#include "host/query/group_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace millrace::algebra {

template <class Node>
Node& GroupBuilder::continue_list(SourceRange range) {
  end_block();
  if (!list_ || !std::holds_alternative<Node>(list_->node)) {
    end_list();
    list_ = Pattern{Node{take_operands(range)}, range};
  }
  list_->range.end = range.end;
  return std::get<Node>(list_->node);
}

void GroupBuilder::join(const PatternPtr& pattern) {
  end_block();
  add_operand(pattern);
}

void GroupBuilder::optional(GroupParts parts, SourceRange range) {
  add_to_scope(*parts.pattern);
  continue_list<LeftJoin>(range).optionals.push_back({std::move(parts.pattern), std::move(parts.filters)});
}

void GroupBuilder::minus(PatternPtr pattern, SourceRange range) {
  continue_list<Minus>(range).subtracted.push_back(std::move(pattern));
}

void GroupBuilder::bind(Extend::Binding binding, SourceRange variable_range, SourceRange range) {
  auto& extend = continue_list<Extend>(range);
  if (!in_scope_.insert(binding.variable).second) {
    reader_->fail_invalid(variable_range, fmt::format("{} is already in scope", reader_->text_of(variable_range)),
                          "BIND needs a new variable; to compare two values, use FILTER");
  }
  extend.bindings.push_back(std::move(binding));
}

GroupParts GroupBuilder::finish(SourceRange range) {
  end_block();
  end_list();
  return {take_operands(range), std::move(filters_)};
}

void GroupBuilder::end_block() {
  TripleBlock block = std::exchange(block_, {});
  if (!block.triples.empty()) {
    SourceRange range = block.triples.front().range;
    for (const TriplePattern& triple : block.triples) {
      range = {std::min(range.begin, triple.range.begin), std::max(range.end, triple.range.end)};
    }
    add_operand(reader_->make(Bgp{std::move(block.triples)}, range));
  }
  for (const PatternPtr& path : block.paths) add_operand(path);
}

void GroupBuilder::end_list() {
  if (list_) operands_.push_back(reader_->make(std::move(list_->node), list_->range));
  list_.reset();
}

void GroupBuilder::add_operand(const PatternPtr& pattern) {
  const auto* const bgp = std::get_if<Bgp>(&pattern->node);
  if (bgp != nullptr && bgp->triples.empty()) return;  // The identity of Join.
  end_list();
  add_to_scope(*pattern);
  if (const auto* const inner = std::get_if<Join>(&pattern->node)) {
    operands_.insert(operands_.end(), inner->operands.begin(), inner->operands.end());
  } else {
    operands_.push_back(pattern);
  }
}

void GroupBuilder::add_to_scope(const Pattern& pattern) {
  for (const Variable variable : in_scope_variables(pattern)) in_scope_.insert(variable);
}

PatternPtr GroupBuilder::take_operands(SourceRange range_if_empty) {
  std::vector<PatternPtr> operands = std::exchange(operands_, {});
  if (operands.empty()) return reader_->make(Bgp{}, range_if_empty);
  if (operands.size() == 1) return operands.front();
  const SourceRange range{operands.front()->range.begin, operands.back()->range.end};
  return reader_->make(Join{std::move(operands)}, range);
}

PatternPtr apply_filters(const QueryReader& reader, GroupParts parts) {
  if (parts.filters.empty()) return parts.pattern;
  const SourceRange range = parts.filters.front().range;
  return reader.make(Filter{std::move(parts.pattern), std::move(parts.filters)}, range);
}

}  // namespace millrace::algebra
