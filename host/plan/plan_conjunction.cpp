// Orders the parts of a group that may be joined in any order: triples, filters, and the blocks between them.
#include <algorithm>

#include "host/plan/planning.hpp"
#include "host/query/printer.hpp"

namespace millrace {
namespace {

template <class Item>
Item take_out(std::vector<Item>& items, std::size_t index) {
  Item item = std::move(items[index]);
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(index));
  return item;
}

// Triples that share a variable with the table come first, then such blocks, and then the window before VALUES and the
// KB. But a block goes ahead of the triples that would bind one of its private variables: after them it would have no
// key.
std::optional<std::size_t> next_block(const Relation& table, const Conjunction& parts) {
  const auto find = [&](const auto& wanted) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(parts.blocks, [&](const Conjunction::Block& block) {
      return std::invoke(wanted, block) && !awaits_endpoint(table, parts, block);
    });
    if (found == parts.blocks.end()) return std::nullopt;
    return found - parts.blocks.begin();
  };
  const auto connected = [&](const Conjunction::Block& block) {
    return std::ranges::any_of(block.variables, [&](Var variable) {
      return table.may_bind(variable) && !block.private_variables.contains(variable);
    });
  };
  const auto must_lead = [&](const Conjunction::Block& block) {
    const auto is_private = [&](std::optional<Var> variable) {
      return variable && block.private_variables.contains(*variable);
    };
    return (connected(block) || (block.reads_window && table.possible.empty())) &&
           std::ranges::any_of(parts.triples, [&](const Candidate& triple) {
             return std::ranges::any_of(triple.variables, is_private);
           });
  };
  const auto is_values = [](const Conjunction::Block& block) { return is_one_of<algebra::Values>(*block.pattern); };
  const auto narrows = [&](const Conjunction::Block& block) {
    return is_values(block) && std::ranges::includes(table.certain, block.variables);
  };
  if (const auto block = find(narrows)) return block;
  if (const auto block = find(must_lead)) return block;
  if (best_connected(table.forecast, parts.triples)) return std::nullopt;
  if (const auto block = find(connected)) return block;
  if (std::ranges::any_of(parts.triples, [](const Candidate& triple) { return triple.window && !triple.kb; }))
    return std::nullopt;
  if (const auto block = find(&Conjunction::Block::reads_window)) return block;
  if (const auto block = find(is_values)) return block;
  if (!parts.triples.empty()) return std::nullopt;
  return find([](const Conjunction::Block& /*block*/) { return true; }).value_or(0);
}

bool may_yet_bind(const Conjunction& parts, Var variable) {
  return std::ranges::any_of(
             parts.triples,
             [&](const Candidate& triple) { return std::ranges::count(triple.variables, variable) > 0; }) ||
         std::ranges::any_of(parts.blocks,
                             [&](const Conjunction::Block& block) { return block.variables.contains(variable); });
}

}  // namespace

Formula equals_only_itself(Var variable) {
  const Formula value = Formula::of(variable);
  return Formula::of(Opcode::logical_or, {Formula::of(Opcode::logical_not, {Formula::of(Opcode::is_literal, {value})}),
                                          Formula::of(Opcode::same_term, {value, Formula::of(Opcode::text, {value})})});
}

bool reads_triples(const algebra::Expression& expression) {
  return expression.pattern || expression.op == algebra::Operator::timestamp ||
         std::ranges::any_of(expression.operands, reads_triples);
}

void Planner::collect_inside(const Pattern& pattern, Conjunction& parts) {
  const Override outer(active_, active_);
  if (const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node)) {
    for (const algebra::TriplePattern& triple : bgp->triples) {
      parts.triples.push_back(candidate(query_.leaf_of(&triple), {named(triple.subject), named(triple.predicate),
                                                                  named(triple.object), active_.graph}));
    }
  } else if (const auto* graph = std::get_if<algebra::Graph>(&pattern.node)) {
    const std::size_t leaf = query_.leaf_of(graph);
    active_ = {query_.is_for_steps(leaf) ? active_.graph : builder_.fresh_variable(), active_.window, leaf};
    parts.triples.push_back(graphs_candidate(named(graph->name)));
  } else if (const auto* block = std::get_if<algebra::Window>(&pattern.node); block && query_.holds_event(*block)) {
    const std::size_t around = std::exchange(active_.leaf, query_.leaf_of(block));
    if (query_.leaves()[around].sides != query_.leaves()[active_.leaf].sides)
      parts.triples.push_back(graphs_candidate(builder_.fresh_variable()));
  } else if (const auto* window = std::get_if<algebra::Window>(&pattern.node)) {
    active_ = {};
    if (!window->declaration) {
      const Var which = builder_.fresh_variable();
      active_ = {which, which, query_.leaf_of(window)};
      parts.triples.push_back(graphs_candidate(named(window->name)));
    }
  }
  for (const Pattern* input : inputs_of(pattern)) collect(*input, parts);
  for (const algebra::Expression* condition : expressions_of(pattern)) collect(*condition, parts);
}

void Planner::collect(const Pattern& pattern, Conjunction& parts) {
  // A filter may be what keeps an endpoint from being asked, so it must not move past the SERVICE.
  const bool is_plain_filter =
      is_one_of<algebra::Filter>(pattern) && private_variables(pattern).empty() &&
      std::ranges::all_of(query_.remote_blocks(),
                          [&](const RemoteBlock& block) { return !named(block.written->name); }) &&
      own_dependence(pattern) != Dependence::solution;
  if (optimize_ &&
      (is_plain_filter || is_one_of<algebra::Bgp, algebra::Join, algebra::Window, algebra::Graph>(pattern))) {
    collect_inside(pattern, parts);
    return;
  }
  Conjunction::Block& block = parts.blocks.emplace_back(Conjunction::Block{&pattern, active_});
  for (const Var variable : named(in_scope_variables(pattern))) block.variables.insert(variable);
  add_private_variables(pattern, block.private_variables);
  note_services(block);
  block.reads_window = std::ranges::any_of(query_.leaves_in(pattern), [&](const Leaf& leaf) {
    return leaf.sides.window && estimates_.kb[&leaf - query_.leaves().data()].triples == 0;
  });
}

void Planner::collect(const algebra::Expression& condition, Conjunction& parts) {
  if (condition.op == algebra::Operator::logical_and) {
    for (const algebra::Expression& operand : condition.operands) collect(operand, parts);
    return;
  }
  const Vars variables = named(mentioned_variables(condition));
  parts.conditions.push_back({&condition,
                              active_,
                              {variables.begin(), variables.end()},
                              reads_triples(condition) || dependence_of(condition) != Dependence::none});
}

void Planner::add_private_variables(const Pattern& pattern, VarSet& variables) const {
  if (is_one_of<algebra::Project, algebra::Service, algebra::Sequence>(pattern)) return;
  for (const Var variable : named(private_variables(pattern))) variables.insert(variable);
  for (const Pattern* input : inputs_of(pattern)) add_private_variables(*input, variables);
}

Relation Planner::apply(Relation table, const Conjunction::Condition& condition, bool is_shared) {
  const Override active(active_, condition.active);
  const algebra::Expression& written = *condition.expression;
  if (!optimize_ || is_shared || condition.goes_last) return filter(std::move(table), written);
  Formula holds = formula(written, table);
  return builder_.filter_early(std::move(table), std::move(holds), print(query_.query(), written), &written);
}

Relation Planner::join_all(Relation table, Conjunction parts) {
  const Override outer(precomputed_, {});
  const TableNumber last_of_caller = builder_.last_table();
  std::ranges::stable_partition(parts.conditions,
                                [](const Conjunction::Condition& condition) { return !condition.goes_last; });
  std::ranges::stable_partition(parts.blocks, [](const Conjunction::Block& block) { return !block.is_remote; });
  for (;;) {
    const bool finished = parts.triples.empty() && parts.blocks.empty();
    std::erase_if(parts.conditions, [&](const Conjunction::Condition& condition) {
      const auto is_final = [&](Var variable) {
        return table.certain.contains(variable) || !may_yet_bind(parts, variable);
      };
      const bool can_tell = optimize_ && table.table != 0 && std::ranges::all_of(condition.variables, is_final);
      if (!finished && (condition.goes_last || !can_tell)) return false;
      const bool is_shared = table.table <= last_of_caller;
      table = apply(std::move(table), condition, is_shared);
      return true;
    });
    if (finished) return table;
    if (const std::optional<std::size_t> next = next_block(table, parts)) {
      const Conjunction::Block block = take_out(parts.blocks, *next);
      const Override active(active_, block.active);
      table = join(std::move(table), *block.pattern);
      continue;
    }
    if (const std::optional<std::size_t> triple = optimize_ ? best_connected(table.forecast, parts.triples) : 0) {
      table = builder_.join(std::move(table), take_out(parts.triples, *triple));
    } else if (!join_by_equality(table, parts)) {
      const Candidate start = take_out(parts.triples, best_start(table.forecast, parts.triples));
      table = multiply(std::move(table), start, parts);
    }
  }
}

// FILTER(?a = ?b) may be all that links a triple with the table. Where ?a is an IRI, a blank node or a plain string,
// only the same term equals it, so it serves as a key. The condition is still checked afterwards.
bool Planner::join_by_equality(Relation& table, Conjunction& parts) {
  for (const Conjunction::Condition& condition : parts.conditions) {
    const algebra::Expression& test = *condition.expression;
    const auto is_variable = [](const algebra::Expression& operand) {
      return operand.op == algebra::Operator::variable;
    };
    if (test.op != algebra::Operator::equal && test.op != algebra::Operator::same_term) continue;
    if (!std::ranges::all_of(test.operands, is_variable)) continue;
    Var known = named(test.operands[0].variable);
    Var sought = named(test.operands[1].variable);
    if (!table.certain.contains(known)) std::swap(known, sought);
    const auto triple = std::ranges::find_if(
        parts.triples, [&](const Candidate& each) { return std::ranges::count(each.variables, sought) > 0; });
    if (!table.certain.contains(known) || table.may_bind(sought) || triple == parts.triples.end()) continue;

    const Formula value = Formula::of(known);
    const std::string name = builder_.name_of(known);
    const Formula is_key =
        test.op == algebra::Operator::same_term ? Formula::of(Value::of(true)) : equals_only_itself(known);
    Relation keyed = builder_.extend(builder_.filter(table, is_key, name + " equals only itself"), sought, value,
                                     builder_.name_of(sought) + " = " + name);
    keyed.certain.insert(sought);
    keyed.forecast.rows = table.forecast.rows;
    keyed = builder_.join(std::move(keyed), *triple);
    Relation others = builder_.filter(table, Formula::of(Opcode::logical_not, {is_key}), name + " compares by value");
    others.forecast.rows = 0;
    table = builder_.unite({keyed, builder_.join(std::move(others), *triple)});
    parts.triples.erase(triple);
    return true;
  }
  return false;
}

Candidate Planner::candidate(std::size_t leaf, std::array<std::optional<Var>, most_positions> variables) const {
  Candidate candidate{leaf, variables};
  const Sides& sides = query_.leaves()[leaf].sides;
  if (!sides.window && sides.kb != KbPart::quads) candidate.variables.back().reset();  // It is in every event.
  if (sides.window) {
    candidate.window =
        estimates_.window.empty() ? guess_window_counts(query_.leaf_constants()[leaf]) : estimates_.window[leaf];
  }
  // The KB's counts are exact, so a pattern that it cannot match need not ask it.
  const PatternCounts& kb = estimates_.kb[leaf];
  if (sides.kb && (kb.triples > 0 || !sides.window)) candidate.kb = kb;
  return candidate;
}

// With no `name`, the block's own is a constant.
Candidate Planner::graphs_candidate(std::optional<Var> name) {
  const bool has_window = active_.window && active_.window != active_.graph;
  return candidate(active_.leaf, {active_.graph, name, has_window ? *active_.window : builder_.fresh_variable()});
}

Vars Planner::graph_variables() const {
  return combined(active_.graph ? Vars{*active_.graph} : Vars(), active_.window ? Vars{*active_.window} : Vars());
}

Relation Planner::with_graph(Relation input) {
  if (std::ranges::all_of(graph_variables(), [&](Var variable) { return input.certain.contains(variable); }))
    return input;
  const bool is_named = query_.leaf_constants()[active_.leaf][1] != unbound;
  return builder_.join(std::move(input),
                       graphs_candidate(is_named ? std::nullopt : std::optional(builder_.fresh_variable())));
}

}  // namespace millrace
