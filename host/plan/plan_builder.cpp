#include "host/plan/plan_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/query/printer.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_operations = 1U << 18U;
constexpr double rounds_foreseen = 4;

}  // namespace

Relation PlanBuilder::add(Relation result, plan::Operation operation) {
  if (plan_.size() == most_operations) {
    throw LimitError(Place{query_.query().source},
                     fmt::format("the query needs more than {} operations", most_operations),
                     "split it into several queries");
  }
  result.is_set = std::holds_alternative<plan::Distinct>(operation.kind);
  operation.rows = result.forecast.rows;
  plan_.push_back(std::move(operation));
  result.table = static_cast<TableNumber>(plan_.size());
  return result;
}

std::string PlanBuilder::name_of(Var variable) const {
  if (variable >= query_.query().variables.size()) return "?#" + std::to_string(variable);
  return print(query_.query(), algebra::Term(algebra::Variable{variable}));
}

std::string PlanBuilder::names_of(const Vars& variables) const {
  std::string names;
  for (const Var variable : variables) names += (names.empty() ? "" : " ") + name_of(variable);
  return names;
}

std::string PlanBuilder::describe(const Candidate& pattern) const {
  const Leaf& leaf = query_.leaves()[pattern.leaf];
  const auto term = [&](unsigned position) {
    const algebra::Term& written = *terms_of(*leaf.pattern).at(position);
    return pattern.variables.at(position) ? name_of(*pattern.variables.at(position)) : print(query_.query(), written);
  };
  if (leaf.purpose == Leaf::Purpose::graphs) return term(1) + " as " + term(0);
  if (leaf.purpose == Leaf::Purpose::stored_path) {
    return fmt::format("the stored {} {} {}{}", term(0), print(query_.query(), query_.stored_path_of(pattern.leaf)),
                       term(2), pattern.variables[1] ? " of " + term(1) : "");
  }
  return fmt::format("{} {} {}{}", term(0), term(1), term(2),
                     pattern.variables.back() ? " of " + name_of(*pattern.variables.back()) : "");
}

std::pair<Relation, Relation> PlanBuilder::part_by(const Relation& input, Var variable) {
  const Formula is_bound = Formula::of(variable, Opcode::bound);
  Relation with = filter(input, is_bound, "BOUND(" + name_of(variable) + ")");
  with.certain.insert(variable);
  with.forecast.rows = input.forecast.rows;
  Relation without = filter(input, Formula::of(Opcode::logical_not, {is_bound}), "!BOUND(" + name_of(variable) + ")");
  without.possible.erase(variable);
  without.forecast.domains.erase(variable);
  without.forecast.rows = 0;
  return {std::move(with), std::move(without)};
}

// A key must be bound. Where the only shared variables may not be, the rows that bind one go their own way.
Relation PlanBuilder::join(Relation input, const Candidate& pattern) {
  std::optional<Var> uncertain;
  for (const std::optional<Var> variable : pattern.variables) {
    if (variable && input.certain.contains(*variable)) return probe(std::move(input), pattern);
    if (variable && input.may_bind(*variable) && !uncertain) uncertain = variable;
  }
  if (!uncertain) return probe(std::move(input), pattern);

  auto [with, without] = part_by(input, *uncertain);
  with = probe(std::move(with), pattern);
  return unite({with, join(std::move(without), pattern)});
}

// Likewise, for the first such variable.
Relation PlanBuilder::join(Relation left, const Relation& right, bool right_is_timeless) {
  std::optional<Var> uncertain;
  for (const Var variable : right.possible) {
    if (left.certain.contains(variable) && right.certain.contains(variable))
      return pair(std::move(left), right, right_is_timeless);
    if (left.may_bind(variable) && !uncertain) uncertain = variable;
  }
  if (!uncertain) return pair(std::move(left), right, right_is_timeless);

  std::vector<Relation> parts;
  Relation keyed = right;
  if (!right.certain.contains(*uncertain)) {
    auto [with, without] = part_by(right, *uncertain);
    parts.push_back(pair(left, without, right_is_timeless));
    keyed = std::move(with);
  }
  if (!left.certain.contains(*uncertain)) {
    auto [with, without] = part_by(left, *uncertain);
    parts.push_back(pair(std::move(without), keyed, right_is_timeless));
    left = std::move(with);
  }
  parts.push_back(pair(std::move(left), keyed, right_is_timeless));
  return unite(parts);
}

Relation PlanBuilder::join(Relation input, plan::Values values) {
  Relation table{.forecast = {.rows = static_cast<double>(values.rows.size())}};
  for (std::size_t column = 0; column < values.variables.size(); ++column) {
    const Var variable = values.variables[column];
    table.possible.insert(variable);
    table.forecast.domains[variable] = {table.forecast.rows};
    if (std::ranges::all_of(values.rows, [&](const std::vector<TermId>& row) { return row[column] != unbound; }))
      table.certain.insert(variable);
  }
  std::string note = names_of(values.variables);
  if (values.rows.size() == 1 && table.certain.size() == 1 && values.variables.size() == 1)
    note += " = " + print_spelling(query_.query(), query_.terms().text(values.rows[0][0]));
  return join(std::move(input), add(std::move(table), {.kind = std::move(values), .note = std::move(note)}), true);
}

Relation PlanBuilder::join(Relation input, plan::Service service, std::size_t always_bound, std::string note) {
  for (std::size_t i = 0; i < service.variables.size(); ++i) {
    if (i < always_bound) input.certain.insert(service.variables[i]);
    input.possible.insert(service.variables[i]);
    input.forecast.domains[service.variables[i]] = {input.forecast.rows};
  }
  return add(std::move(input), {.kind = std::move(service), .note = std::move(note)});
}

Relation PlanBuilder::pair(Relation left, const Relation& right, bool right_is_timeless) {
  plan::Pair pair{.left = left.table, .right = right.table, .right_is_timeless = right_is_timeless};
  for (const Var variable : right.possible) {
    if (!left.may_bind(variable)) continue;
    (left.certain.contains(variable) && right.certain.contains(variable) ? pair.keys : pair.shared).push_back(variable);
  }
  left.certain.insert(right.certain.begin(), right.certain.end());
  left.possible.insert(right.possible.begin(), right.possible.end());
  left.nodes.insert(right.nodes.begin(), right.nodes.end());
  left.is_split = left.is_split || (right.is_split && !right_is_timeless);
  left.forecast.join(right.forecast, pair.keys);
  std::string note = pair.keys.empty() ? "" : "on " + names_of(pair.keys);
  return add(std::move(left), {.kind = std::move(pair), .note = std::move(note)});
}

Relation PlanBuilder::probe(Relation input, const Candidate& pattern) {
  const Leaf& leaf = query_.leaves()[pattern.leaf];
  plan::Probe probe{.input = input.table, .leaf = pattern.leaf, .sides = leaf.sides};
  if (!pattern.kb) probe.sides.kb.reset();
  for (std::uint32_t position = 0; position < (pattern.variables.back() ? most_positions : 3); ++position) {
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
  for (const std::optional<Var> variable : {pattern.variables[0], pattern.variables[2]}) {
    if (variable) input.nodes.insert({*variable, leaf.sides, pattern.variables.back()});
  }
  input.forecast.join(pattern);
  return add(std::move(input), {.kind = probe, .note = describe(pattern)});
}

Relation PlanBuilder::filter(Relation input, Formula condition, std::string note, const algebra::Expression* written) {
  plan::Operation operation{.kind = plan::Filter{input.table, std::move(condition), written}, .note = std::move(note)};
  input.forecast.rows /= 2;
  return add(std::move(input), std::move(operation));
}

Relation PlanBuilder::filter_early(Relation input, Formula condition, std::string note,
                                   const algebra::Expression* written) {
  const auto* const last = input.table == last_table() ? std::get_if<plan::Extend>(&plan_.back().kind) : nullptr;
  std::optional<Formula> early;
  if (last != nullptr && last->input != 0) early = ahead_of_binding(condition, last->variable, last->value);
  if (!early) return filter(std::move(input), std::move(condition), std::move(note), written);

  plan::Operation binding = std::move(plan_.back());
  plan_.pop_back();
  TableNumber& source = std::get<plan::Extend>(binding.kind).input;
  input.table = source;
  input = filter(std::move(input), std::move(*early), std::move(note), written);
  source = input.table;
  return add(std::move(input), std::move(binding));
}

Relation PlanBuilder::unite(const std::vector<Relation>& inputs) {
  Relation result = inputs.front();
  result.forecast.rows = 0;
  plan::Union both;
  for (const Relation& input : inputs) {
    both.inputs.push_back(input.table);
    std::erase_if(result.certain, [&](Var variable) { return !input.certain.contains(variable); });
    std::erase_if(result.nodes, [&](const Relation::Node& node) { return !input.nodes.contains(node); });
    result.is_split = result.is_split && input.is_split;
    result.possible.insert(input.possible.begin(), input.possible.end());
    result.forecast.domains.insert(input.forecast.domains.begin(), input.forecast.domains.end());
    result.forecast.rows += input.forecast.rows;
  }
  return add(std::move(result), {std::move(both)});
}

plan::JoinInTime::Side PlanBuilder::side_of(const Relation& input, const Relation& rows, Var event) {
  plan::JoinInTime::Side side{rows.table, event};
  for (const Var variable : rows.possible) {
    if (!input.may_bind(variable)) continue;
    (input.certain.contains(variable) && rows.certain.contains(variable) ? side.keys : side.shared).push_back(variable);
  }
  return side;
}

Relation PlanBuilder::join_in_time(Relation input, const Relation& rows, plan::JoinInTime join, std::string note) {
  join.input = input.table;
  if (join.kind == TimeJoin::follow) join.brought.assign(rows.possible.begin(), rows.possible.end());
  for (const Var variable : join.brought) {
    input.possible.insert(variable);
    if (rows.certain.contains(variable)) input.certain.insert(variable);
  }
  for (const std::optional<Var> instant : {join.first, join.last}) {
    if (instant) input.certain.insert(*input.possible.insert(*instant).first);
  }
  if (join.kind == TimeJoin::follow || join.kind == TimeJoin::runs) {
    const double before = input.forecast.rows;
    input.forecast.join(rows.forecast, join.side.keys);
    if (join.takes_first || !join.fences.empty()) input.forecast.rows = std::min(input.forecast.rows, before);
    std::erase_if(input.forecast.domains, [&](const auto& domain) { return !input.may_bind(domain.first); });
  }
  if (!join.side.keys.empty()) note += ", on " + names_of(join.side.keys);
  return add(std::move(input), {.kind = std::move(join), .note = std::move(note)});
}

Matches PlanBuilder::number(Relation input) {
  const plan::Number number{input.table, fresh_variable()};
  return {add(std::move(input), {number}), number.variable};
}

Relation PlanBuilder::match(Relation input, const Matches& matches, Matching wanted, Var flag) {
  const plan::Match match{input.table, matches.rows.table, matches.origin, wanted, flag};
  const double matched = std::min(input.forecast.rows, matches.rows.forecast.rows);
  if (wanted == Matching::matched) input.forecast.rows = matched;
  if (wanted == Matching::unmatched)
    input.forecast.rows = std::max(input.forecast.rows - matched, input.forecast.rows / 8);
  return add(std::move(input), {match});
}

Relation PlanBuilder::split(Relation input) {
  if (rows_are_of_events_ || std::exchange(input.is_split, true) || query_.query().windows.empty()) return input;
  const plan::Retime retime{input.table, Retiming::split};
  return add(std::move(input), {retime});
}

Relation PlanBuilder::timeless(Relation input) {
  const plan::Retime retime{input.table, Retiming::timeless};
  input.is_split = true;
  return add(std::move(input), {retime});
}

Relation PlanBuilder::order(Relation input, plan::Order order, std::string note) {
  order.input = input.table;
  order.is_split = input.is_split;
  input.is_split = input.is_split || !order.places.are_all();
  if (order.partition.empty())
    input.forecast.rows = std::min(input.forecast.rows, static_cast<double>(order.places.limit));
  return add(std::move(input), {.kind = std::move(order), .note = std::move(note)});
}

Relation PlanBuilder::fixpoint(Relation start, const std::function<Relation(Relation)>& round) {
  const plan::Loop loop{start.table};
  start.nodes.clear();
  Relation found = add(std::move(start), {loop});
  const plan::Repeat repeat{round(found).table, found.table};
  found.forecast.rows *= rounds_foreseen;
  return add(std::move(found), {repeat});
}

Relation PlanBuilder::extend(Relation input, Var variable, Formula value, std::string note) {
  input.possible.insert(variable);
  std::erase_if(input.nodes, [&](const Relation::Node& node) { return node.variable == variable; });
  input.forecast.domains.try_emplace(variable, Forecast::Domain{input.forecast.rows});
  plan::Operation operation{.kind = plan::Extend{input.table, variable, std::move(value)}, .note = std::move(note)};
  return add(std::move(input), std::move(operation));
}

Relation PlanBuilder::project(Relation input, Vars variables, Vars sources) {
  Relation result{.is_split = input.is_split, .forecast = {.rows = input.forecast.rows}};
  std::string note;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (input.certain.contains(sources[i])) result.certain.insert(variables[i]);
    if (input.may_bind(sources[i])) result.possible.insert(variables[i]);
    if (input.may_bind(sources[i])) result.forecast.domains[variables[i]] = input.forecast.domains[sources[i]];
    note += (i == 0 ? "" : " ") + name_of(variables[i]) + (sources[i] == variables[i] ? "" : "=" + name_of(sources[i]));
  }
  const auto stays = [&](Var variable) {
    const auto found = std::ranges::find(variables, variable);
    return found != variables.end() && sources[found - variables.begin()] == variable;
  };
  for (const Relation::Node& node : input.nodes) {
    if (stays(node.variable) && (!node.graph || stays(*node.graph))) result.nodes.insert(node);
  }
  return add(std::move(result),
             {.kind = plan::Project{input.table, std::move(variables), std::move(sources)}, .note = std::move(note)});
}

// Merging equal rows may join their intervals.
Relation PlanBuilder::distinct(Relation input, const Vars& variables) {
  input = project(std::move(input), variables);
  input.forecast.rows = input.forecast.distinct_rows(variables);
  input.is_split = false;
  const plan::Distinct distinct{input.table};
  return add(std::move(input), {distinct});
}

Relation PlanBuilder::group(Relation input, Vars keys, std::vector<plan::Group::Aggregate> aggregates,
                            std::string note) {
  Relation result{.is_split = input.is_split || keys.empty()};
  result.possible.insert(keys.begin(), keys.end());
  Vars columns = keys;
  for (const Var key : keys) {
    if (input.certain.contains(key)) result.certain.insert(key);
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
  const TableNumber table = project(std::move(input), columns).table;
  return add(std::move(result),
             {.kind = plan::Group{table, std::move(keys), std::move(aggregates)}, .note = std::move(note)});
}

Relation PlanBuilder::keep_compatible(Relation input, Var outer, Var inner) {
  const Formula same = Formula::of(Opcode::same_term, {Formula::of(outer), Formula::of(inner)});
  return filter(std::move(input), Formula::of(Opcode::coalesce, {same, Formula::of(Value::of(true))}),
                name_of(outer) + " agrees with the inner group's");
}

Relation PlanBuilder::reconcile(Relation input, Var outer, Var inner) {
  if (!input.may_bind(inner)) return input;
  input = keep_compatible(std::move(input), outer, inner);
  if (input.certain.contains(outer)) return input;
  const bool is_certain = input.certain.contains(inner);
  input = extend(std::move(input), outer, Formula::of(Opcode::coalesce, {Formula::of(outer), Formula::of(inner)}),
                 name_of(outer) + " from either group");
  if (is_certain) input.certain.insert(outer);
  return input;
}

}  // namespace millrace
