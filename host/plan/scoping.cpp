#include "host/plan/scoping.hpp"

#include "host/plan/bound_query.hpp"

namespace millrace {
namespace {

void add_variables(const algebra::Expression& expression, QueryVariables& variables) {
  if (expression.op == algebra::Operator::variable) variables.insert(expression.variable);
  for (const algebra::Expression& operand : expression.operands) add_variables(operand, variables);
}

}  // namespace

QueryVariables certain_variables(const algebra::Pattern& pattern) {
  QueryVariables certain;
  if (const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node)) {
    for (const algebra::TriplePattern& triple : bgp->triples) {
      for (const algebra::Term* term : terms_of(triple)) {
        if (const auto* variable = std::get_if<algebra::Variable>(term)) certain.insert(*variable);
      }
    }
    return certain;
  }
  const std::vector<const algebra::Pattern*> inputs = inputs_of(pattern);
  certain = certain_variables(*inputs.front());
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (std::holds_alternative<algebra::Join>(pattern.node)) certain.merge(certain_variables(*inputs[i]));
    if (std::holds_alternative<algebra::Union>(pattern.node)) {
      const QueryVariables branch = certain_variables(*inputs[i]);
      std::erase_if(certain, [&](algebra::Variable variable) { return !branch.contains(variable); });
    }
  }
  return certain;
}

QueryVariables private_variables(const algebra::Pattern& pattern) {
  QueryVariables variables;
  for (const algebra::Expression* expression : expressions_of(pattern)) add_variables(*expression, variables);
  if (const auto* left_join = std::get_if<algebra::LeftJoin>(&pattern.node)) {
    for (const algebra::LeftJoin::Optional& optional : left_join->optionals) {
      for (const algebra::Variable variable : in_scope_variables(*optional.pattern)) variables.insert(variable);
    }
  }
  if (const auto* extend = std::get_if<algebra::Extend>(&pattern.node)) {
    for (const algebra::Extend::Binding& binding : extend->bindings) variables.insert(binding.variable);
  }
  if (variables.empty()) return variables;
  for (const algebra::Variable variable : certain_variables(*inputs_of(pattern).front())) variables.erase(variable);
  return variables;
}

}  // namespace millrace
