#include "host/plan/plan_builder.hpp"

#include <algorithm>

#include "host/query/printer.hpp"

namespace millrace {

Relation PlanBuilder::add(Relation result, plan::Operation operation) {
  operation.rows = result.forecast.rows;
  plan_.push_back(std::move(operation));
  result.table = static_cast<TableNumber>(plan_.size());
  return result;
}

std::string PlanBuilder::name_of(Var variable) const {
  if (variable >= query_.query().variables.size()) return "?#" + std::to_string(variable);
  return print(query_.query(), algebra::Term(algebra::Variable{variable}));
}

// A key must be bound. Where the only shared variables may not be, the rows that bind one go their own way.
Relation PlanBuilder::join(Relation input, const Candidate& pattern) {
  std::optional<Var> uncertain;
  for (const std::optional<Var> variable : pattern.variables) {
    if (variable && input.certain.contains(*variable)) return probe(std::move(input), pattern);
    if (variable && input.may_bind(*variable) && !uncertain) uncertain = variable;
  }
  if (!uncertain) return probe(std::move(input), pattern);

  const Formula is_bound = Formula::of(*uncertain, Opcode::bound);
  Relation with = filter(input, is_bound, "BOUND(" + name_of(*uncertain) + ")");
  with.certain.insert(*uncertain);
  with = probe(std::move(with), pattern);
  Relation without = filter(input, Formula::of(Opcode::logical_not, {is_bound}), "!BOUND(" + name_of(*uncertain) + ")");
  without.possible.erase(*uncertain);
  without.forecast.domains.erase(*uncertain);
  without.forecast.rows = 0;
  return unite({with, join(std::move(without), pattern)});
}

Relation PlanBuilder::probe(Relation input, const Candidate& pattern) {
  plan::Probe probe{.input = input.table,
                    .leaf = pattern.leaf,
                    .in_window = pattern.window.has_value(),
                    .in_kb = pattern.kb.has_value()};
  for (std::uint32_t position = 0; position < 3; ++position) {
    const std::optional<Var> variable = pattern.variables.at(position);
    const auto first_use =
        static_cast<std::uint32_t>(std::ranges::find(pattern.variables, variable) - pattern.variables.begin());
    Slot& slot = probe.slots.at(position);
    if (!variable) {
      slot = {Slot::Role::constant, query_.leaf_constants()[pattern.leaf].at(position)};
    } else if (input.certain.contains(*variable)) {
      slot = {Slot::Role::key, *variable};
    } else if (first_use < position) {
      slot = {Slot::Role::repeat, first_use};
    } else {
      slot = {input.may_bind(*variable) ? Slot::Role::compatible : Slot::Role::free, *variable};
    }
  }
  for (const std::optional<Var> variable : pattern.variables) {
    if (variable) input.certain.insert(*variable);
  }
  input.possible.insert(input.certain.begin(), input.certain.end());
  input.forecast.join(pattern);
  return add(std::move(input), {probe});
}

Relation PlanBuilder::filter(Relation input, Formula condition, std::string note) {
  plan::Operation operation{.kind = plan::Filter{input.table, std::move(condition)}, .note = std::move(note)};
  input.forecast.rows /= 2;
  return add(std::move(input), std::move(operation));
}

Relation PlanBuilder::unite(const std::vector<Relation>& inputs) {
  Relation result = inputs.front();
  result.forecast.rows = 0;
  plan::Union both;
  for (const Relation& input : inputs) {
    both.inputs.push_back(input.table);
    std::erase_if(result.certain, [&](Var variable) { return !input.certain.contains(variable); });
    result.possible.insert(input.possible.begin(), input.possible.end());
    result.forecast.domains.insert(input.forecast.domains.begin(), input.forecast.domains.end());
    result.forecast.rows += input.forecast.rows;
  }
  return add(std::move(result), {std::move(both)});
}

Relation PlanBuilder::number(Relation input, Var variable) {
  const plan::Number number{input.table, variable};
  return add(std::move(input), {number});
}

Relation PlanBuilder::unmatched(Relation input, const Relation& matches, Var origin) {
  const plan::Unmatched unmatched{input.table, matches.table, origin};
  input.forecast.rows = std::max(0.0, input.forecast.rows - matches.forecast.rows);
  return add(std::move(input), {unmatched});
}

Relation PlanBuilder::extend(Relation input, Var variable, Formula value, std::string note) {
  input.possible.insert(variable);
  input.forecast.domains.try_emplace(variable, Forecast::Domain{input.forecast.rows});
  plan::Operation operation{.kind = plan::Extend{input.table, variable, std::move(value)}, .note = std::move(note)};
  return add(std::move(input), std::move(operation));
}

Relation PlanBuilder::project(Relation input, std::vector<Var> variables) {
  const auto is_dropped = [&](Var variable) { return std::ranges::find(variables, variable) == variables.end(); };
  std::erase_if(input.certain, is_dropped);
  std::erase_if(input.possible, is_dropped);
  std::string note;
  for (const Var variable : variables) note += (note.empty() ? "" : " ") + name_of(variable);
  plan::Operation operation{.kind = plan::Project{input.table, std::move(variables)}, .note = std::move(note)};
  return add(std::move(input), std::move(operation));
}

Relation PlanBuilder::distinct(Relation input) {
  const plan::Distinct distinct{input.table};
  return add(std::move(input), {distinct});
}

Relation PlanBuilder::group(Relation input, std::vector<Var> keys, std::vector<plan::Group::Aggregate> aggregates,
                            std::string note) {
  Relation result;
  result.possible.insert(keys.begin(), keys.end());
  std::vector<Var> columns = keys;
  for (const Var key : keys) {
    result.forecast.rows *=
        std::max(1.0, result.forecast.domains.try_emplace(key, input.forecast.domains[key]).first->second.terms);
  }
  if (!keys.empty()) result.forecast.rows = std::min(result.forecast.rows, input.forecast.rows);
  for (const plan::Group::Aggregate& aggregate : aggregates) {
    result.possible.insert(aggregate.result);
    for (const Var variable : aggregate.identity) {
      if (std::ranges::find(columns, variable) == columns.end()) columns.push_back(variable);
    }
  }
  const TableNumber table = project(std::move(input), std::move(columns)).table;
  return add(std::move(result),
             {.kind = plan::Group{table, std::move(keys), std::move(aggregates)}, .note = std::move(note)});
}

Relation PlanBuilder::reconcile(Relation input, Var outer, Var inner) {
  if (!input.may_bind(inner)) return input;
  const std::vector<Formula> both{Formula::of(outer), Formula::of(inner)};
  const Formula compatible =
      Formula::of(Opcode::coalesce, {Formula::of(Opcode::same_term, both), Formula::of(Value::of(true))});
  input = filter(std::move(input), compatible, name_of(outer) + " agrees with the inner group's");
  if (input.certain.contains(outer)) return input;
  return extend(std::move(input), outer, Formula::of(Opcode::coalesce, both), name_of(outer) + " from either group");
}

}  // namespace millrace
