// Plans expressions, with the joins that EXISTS and timestamp() stand for.
#include <algorithm>

#include "host/plan/planning.hpp"
#include "host/query/printer.hpp"

namespace millrace {
namespace {

using algebra::Operator;

constexpr double fewest_rows_to_a_shared_test = 4;

Dependence deep_dependence(const algebra::Expression& expression) {
  Dependence most = expression.pattern ? millrace::deep_dependence(*expression.pattern) : Dependence::none;
  for (const algebra::Expression& operand : expression.operands) most = std::max(most, deep_dependence(operand));
  return most;
}

}  // namespace

Dependence own_dependence(const algebra::Pattern& pattern) {
  Dependence most = Dependence::none;
  for (const algebra::Expression* expression : expressions_of(pattern))
    most = std::max(most, dependence_of(*expression));
  return most;
}

Dependence deep_dependence(const algebra::Pattern& pattern) {
  Dependence most = own_dependence(pattern);
  for (const algebra::Expression* expression : expressions_of(pattern))
    most = std::max(most, deep_dependence(*expression));
  for (const algebra::Pattern* input : inputs_of(pattern)) most = std::max(most, deep_dependence(*input));
  return most;
}

Relation Planner::filter(Relation table, const algebra::Expression& condition) {
  if (condition.pattern) {
    const Matches matches = find_matches(table, *condition.pattern);
    return builder_.match(std::move(table), matches,
                          condition.op == Operator::exists ? Matching::matched : Matching::unmatched);
  }
  Formula holds = formula(condition, table);
  return builder_.filter(std::move(table), std::move(holds), print(query_.query(), condition), &condition);
}

Relation Planner::extend(Relation table, const algebra::Extend& extend) {
  const Override outer(serial_, {});  // All bindings share one, since BNODE("x") is one node in one solution.
  for (const auto& [variable, expression] : extend.bindings) {
    if (!serial_ && dependence_of(expression) == Dependence::solution) serial_ = number_solutions(table);
    Formula value = formula(expression, table);
    const bool is_certain = expression.op == Operator::constant ||
                            (expression.op == Operator::variable && table.certain.contains(named(expression.variable)));
    table = builder_.extend(std::move(table), named(variable), std::move(value),
                            print(query_.query(), algebra::Term(variable)) + " = " + print(query_.query(), expression));
    if (is_certain) table.certain.insert(named(variable));
  }
  return table;
}

Var Planner::as_variable(const algebra::Expression& expression, Relation& table) {
  if (expression.op == Operator::variable) return named(expression.variable);
  const Var variable = builder_.fresh_variable();
  Formula value = formula(expression, table);
  table = builder_.extend(std::move(table), variable, std::move(value),
                          builder_.name_of(variable) + " = " + print(query_.query(), expression));
  return variable;
}

Formula Planner::formula(const algebra::Expression& expression, Relation& table) {
  const Dependence dependence = dependence_of(expression);
  const Override serial(
      serial_, dependence == Dependence::solution && !serial_ ? std::optional(number_solutions(table)) : serial_);
  if (dependence != Dependence::none) table = builder_.split(std::move(table));
  const auto look_up = [&](const algebra::Expression& part) {
    if (part.op == Operator::timestamp) return Formula::of(find_timestamp(table, part));
    const Matches matches = find_matches(table, *part.pattern);
    const Var flag = builder_.fresh_variable();
    table = builder_.match(std::move(table), matches, Matching::flagged, flag);
    const Formula exists = Formula::of(flag, Opcode::bound);
    return part.op == Operator::exists ? exists : Formula::of(Opcode::logical_not, {exists});
  };
  return resolve(expression, {query_.query(), query_.terms(), naming_, look_up, serial_, &precomputed_});
}

// EXISTS: the pattern with each row's values put in for its variables (SPARQL, 18.6).
Matches Planner::find_matches(Relation& table, const Pattern& pattern) {
  table = with_graph(std::move(table));
  Matches matches = builder_.number(table);
  const Override outer(substituted_, substituted_);
  const Override serial(serial_, {});
  for (const Var variable : named(mentioned_variables(pattern))) {
    if (!table.may_bind(variable)) continue;
    const Var kept = substituted_[variable] = table.certain.contains(variable) ? variable : builder_.fresh_variable();
    if (kept == variable) continue;
    matches.rows = builder_.extend(std::move(matches.rows), kept, Formula::of(variable),
                                   builder_.name_of(kept) + " = " + builder_.name_of(variable));
  }
  matches.rows = keep_matching(std::move(matches.rows), pattern);
  return matches;
}

// The rows that join with the pattern, each once or more. Where many agree on all that it can see, one speaks for them.
Relation Planner::keep_matching(Relation rows, const Pattern& pattern) {
  Vars seen = graph_variables();
  bool are_keys = true;
  for (const Var variable : named(mentioned_variables(pattern))) {
    if (rows.may_bind(variable)) seen.push_back(variable);
    const auto kept = substituted_.find(variable);
    are_keys = are_keys && (kept == substituted_.end() || kept->second == variable);
  }
  are_keys = are_keys && std::ranges::all_of(seen, [&](Var variable) { return rows.certain.contains(variable); });
  if (!optimize_ || !are_keys || millrace::deep_dependence(pattern) == Dependence::solution ||
      rows.forecast.rows < fewest_rows_to_a_shared_test * rows.forecast.distinct_rows(seen)) {
    return join(std::move(rows), pattern);
  }
  const Relation found = builder_.distinct(join(builder_.distinct(rows, seen), pattern), seen);
  return builder_.join(std::move(rows), found);
}

Var Planner::find_timestamp(Relation& table, const algebra::Expression& call) {
  const Var time = builder_.fresh_variable();
  std::array<std::optional<Var>, most_positions> variables{std::nullopt, std::nullopt, std::nullopt, time};
  for (unsigned position = 0; position < 3; ++position) {
    const algebra::Expression& operand = call.operands.at(position);
    if (operand.op != Operator::constant) variables.at(position) = as_variable(operand, table);
  }
  Matches matches = builder_.number(table);
  for (const std::optional<Var> variable : std::span(variables).first(3)) {
    if (variable && !matches.rows.certain.contains(*variable))
      matches.rows = builder_.part_by(matches.rows, *variable).first;
  }
  matches.rows = builder_.join(std::move(matches.rows), candidate(query_.leaf_of(&call), variables));
  const Relation latest = builder_.order(
      matches.rows,
      {.partition = {matches.origin}, .keys = {{time, true}}, .places = {0, 1}, .place = builder_.fresh_variable()},
      "the latest event, for " + print(query_.query(), call));
  table = builder_.unite({latest, builder_.match(std::move(table), matches, Matching::unmatched)});
  return time;
}

// Sorts each evaluation's solutions by their bytes, so that fresh values do not depend on ids or on the order of work.
Var Planner::number_solutions(Relation& table) {
  plan::Order order{.place = builder_.fresh_variable()};
  const auto add_time = [&](Var event) {
    order.ties.push_back(builder_.fresh_variable());
    table = with_time(std::move(table), order.ties.back(), event);
  };
  for (std::size_t variable = 0; variable < naming_.size(); ++variable) {
    if (!table.may_bind(naming_[variable])) continue;
    query_.query().variables[variable].is_instant ? add_time(naming_[variable])
                                                  : order.ties.push_back(naming_[variable]);
  }
  if (active_.graph && query_.leaf_constants()[active_.leaf][1] == unbound) {
    order.ties.push_back(builder_.fresh_variable());
    table = builder_.join(std::move(table), graphs_candidate(order.ties.back()));
  }
  if (active_.graph && query_.is_for_steps(active_.leaf)) add_time(*active_.graph);
  if (active_.window) order.ties.push_back(*active_.window);
  table = builder_.order(builder_.split(with_graph(std::move(table))), order,
                         "to give each solution fresh values of its own");
  return order.place;
}

}  // namespace millrace
