// Plans cross products. Text that a condition makes of one side alone is made for that side's rows, not for each pair.
#include <algorithm>

#include "host/plan/planning.hpp"

namespace millrace {

// The largest parts of the expression that are staged calls of these variables.
void Planner::find_calls(const algebra::Expression& expression, const VarSet& variables, Calls& calls) const {
  if (precomputed_.contains(&expression)) return;
  VarSet read;
  const Formula value = resolve(expression, {query_.query(), query_.terms(), naming_});
  value.add_variables(read);
  if (value.opcode == Opcode::staged && !read.empty() && std::ranges::includes(variables, read)) {
    calls.push_back(&expression);
    return;
  }
  for (const algebra::Expression& operand : expression.operands) find_calls(operand, variables, calls);
}

Planner::Calls Planner::calls_of(const VarSet& variables, const Conjunction& parts) const {
  Calls calls;
  for (const Conjunction::Condition& condition : parts.conditions) {
    if (!condition.goes_last) find_calls(*condition.expression, variables, calls);
  }
  return calls;
}

Relation Planner::precompute(Relation table, const Calls& calls) {
  for (const algebra::Expression* call : calls) {
    const Var variable = as_variable(*call, table);
    precomputed_[call] = variable;
  }
  return table;
}

Relation Planner::multiply(Relation table, const Candidate& triple, const Conjunction& parts) {
  if (table.possible.empty()) return builder_.join(std::move(table), triple);
  table = precompute(table, calls_of(table.certain, parts));

  VarSet variables;
  for (const std::optional<Var> variable : triple.variables) {
    if (variable) variables.insert(*variable);
  }
  const Calls calls = triple.window ? Calls() : calls_of(variables, parts);
  if (calls.empty()) return builder_.join(std::move(table), triple);

  // The KB's side is made once for a batch, and only if the table has a row.
  const bool is_timeless = !query_.query().windows.empty() && !is_pooled_;
  const Relation any_row = builder_.distinct(is_timeless ? builder_.timeless(table) : table, {});
  return builder_.join(std::move(table), precompute(builder_.join(any_row, triple), calls), is_timeless);
}

}  // namespace millrace
