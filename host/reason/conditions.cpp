#include "host/reason/conditions.hpp"

#include <algorithm>
#include <sstream>

#include "host/query/query_writer.hpp"
#include "host/query/traversal.hpp"

namespace millrace {
namespace {

using algebra::Pattern;
using algebra::PatternPtr;
using algebra::Variable;

// Without the braces of its group.
std::string on_one_line(const algebra::Query& names, const Pattern& pattern) {
  std::istringstream lines(algebra::QueryWriter(names).whole_group(pattern));
  std::string text;
  for (std::string line; std::getline(lines >> std::ws, line);) text += line + ' ';
  return text.substr(2, text.size() - std::string_view("{  } ").size());
}

// `alone` is the condition on an empty group, and `bound` is what the real one gives it.
Condition condition_of(const Rule& rule, Pattern::Node alone, const std::vector<Variable>& bound) {
  const Pattern pattern{std::move(alone)};
  Condition condition{on_one_line(*rule.names, pattern)};
  const auto note = [&](Variable variable) {
    if (std::ranges::count(bound, variable) > 0) condition.variables.insert(variable);
  };
  for_each_pattern(pattern, [&](const Pattern& part) { std::ranges::for_each(in_scope_variables(part), note); });
  for_each_expression(pattern, [&](const algebra::Expression& expression) {
    if (expression.op == algebra::Operator::variable) note(expression.variable);
  });
  return condition;
}

void add_conditions(const Rule& rule, const Pattern& pattern, std::vector<Condition>& found) {
  const auto* minus = std::get_if<algebra::Minus>(&pattern.node);
  for (const Pattern* input : minus != nullptr ? std::vector{minus->left.get()} : inputs_of(pattern))
    add_conditions(rule, *input, found);

  const PatternPtr nothing = make_pattern(algebra::Bgp{});
  const std::vector<Variable> bound = in_scope_variables(pattern);
  const auto add = [&](Pattern::Node alone) { found.push_back(condition_of(rule, std::move(alone), bound)); };
  if (const auto* filter = std::get_if<algebra::Filter>(&pattern.node)) {
    for (const algebra::Expression& test : filter->conditions) add(algebra::Filter{nothing, {test}});
  } else if (const auto* extend = std::get_if<algebra::Extend>(&pattern.node)) {
    for (const algebra::Extend::Binding& binding : extend->bindings) add(algebra::Extend{nothing, {binding}});
  } else if (minus != nullptr) {
    for (const PatternPtr& subtracted : minus->subtracted) add(algebra::Minus{nothing, {subtracted}});
  } else if (is_one_of<algebra::Values>(pattern)) {
    add(pattern.node);
  }
}

}  // namespace

std::vector<Condition> conditions_of(const Rule& rule) {
  std::vector<Condition> found;
  add_conditions(rule, *rule.body, found);
  return found;
}

}  // namespace millrace
