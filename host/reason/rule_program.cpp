#include "host/reason/rule_program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "host/plan/estimates.hpp"
#include "host/query/traversal.hpp"

namespace millrace {
namespace {

using algebra::PatternPtr;

constexpr std::uint32_t most_rounds_of_invention = 10'000;

// A round is a query, with a window for each Age.
PatternPtr among(Age age, PatternPtr pattern) {
  return make_pattern(algebra::Window{algebra::Constant{}, static_cast<std::size_t>(age), std::move(pattern)});
}

// With no `fresh` premise, all are in the KB.
PatternPtr variant_of(const Rule& rule, std::optional<std::size_t> fresh, bool schema_is_data) {
  std::size_t number = 0;
  const auto premise = [&](const algebra::TriplePattern& triple) {
    PatternPtr alone = make_pattern(algebra::Bgp{{triple}});
    if (!fresh) return alone;
    const std::size_t own = number++;
    return among(own == *fresh ? Age::fresh : (own < *fresh ? Age::old : Age::any), alone);
  };
  const auto negation = [](const algebra::Pattern& negated) { return among(Age::any, make_pattern(negated.node)); };
  algebra::Join join{{rewritten(*rule.body, premise, negation)}};
  for (const algebra::TriplePattern& triple : rule.schema)
    join.operands.push_back(schema_is_data ? premise(triple) : make_pattern(algebra::Bgp{{triple}}));
  return make_pattern(std::move(join));
}

std::vector<algebra::Variable> variables_of(const Rule& rule) {
  return in_scope_variables(*variant_of(rule, {}, false));
}

std::size_t premises_among(FactsOf facts, const Rule& rule) {
  return premises_of(*rule.body).size() + (facts == FactsOf::window ? 0 : rule.schema.size());
}

bool computes_values(const Rule* rule) {
  bool found = false;
  for_each_pattern(*rule->body,
                   [&](const algebra::Pattern& part) { found = found || is_one_of<algebra::Extend>(part); });
  return found;
}

// The fresh facts are few, so joins start there. Among the others, a subject narrows more than an object does.
std::vector<PatternCounts> guess_facts(const BoundQuery& round) {
  std::vector<PatternCounts> counts(round.leaves().size());
  for (std::size_t leaf = 0; leaf < counts.size(); ++leaf) {
    const std::optional<std::uint32_t> source = round.leaves()[leaf].sides.window;
    if (!source) continue;
    const double triples = static_cast<Age>(round.sources()[*source].windows.front()) == Age::fresh ? 1 : 1e9;
    const double predicates = round.leaf_constants()[leaf][1] == unbound ? 10 : 1;
    counts[leaf] = {triples * predicates, {triples, predicates, triples / 4}, {triples, triples, triples}};
  }
  return counts;
}

Recursion recursion_of(const BoundQuery& round, std::span<const Program::Source> sources) {
  Recursion recursion;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    recursion.ages.push_back(static_cast<Age>(round.sources()[source].windows.front()));
    const std::vector<std::uint16_t>& keys = sources[source].keys;
    recursion.keys.resize(std::max(recursion.keys.size(), keys.size()), recursion.keys.back());
    for (std::size_t id = 0; id < recursion.keys.size(); ++id)
      recursion.keys[id] |= keys[std::min(id, keys.size() - 1)];
  }
  return recursion;
}

void adopt_computed_terms(Solutions& solutions, std::uint32_t first_column, Dictionary& new_terms) {
  if (solutions.computed_entries.empty()) return;
  const TermsView computed{.blocks = solutions.computed_blocks.data(),
                           .entries = solutions.computed_entries.data(),
                           .first = new_terms.view().end()};
  for (TermId& term : std::span(solutions.rows.column(first_column), solutions.rows.column(solutions.rows.width))) {
    if (term >= computed.first) term = new_terms.intern(computed[term]);
  }
}

}  // namespace

bool applies_to(FactsOf facts, const Rule& rule) {
  return facts == FactsOf::kb ? !rule.is_per_window : rule.is_per_window || premises_among(facts, rule) > 0;
}

Solve on_thread(Backends& backends, unsigned thread) {
  return [&backends, thread](const Program& program, const Batch& batch, Solutions& solutions) {
    backends.run(thread, program, batch, solutions);
  };
}

std::vector<const Rule*> pointers_to(const std::vector<Rule>& rules) {
  std::vector<const Rule*> pointers(rules.size());
  std::ranges::transform(rules, pointers.begin(), [](const Rule& rule) { return &rule; });
  return pointers;
}

std::uint32_t column_of(const Rule& rule, algebra::Variable variable) {
  const std::vector<algebra::Variable> variables = variables_of(rule);
  return static_cast<std::uint32_t>(std::ranges::find(variables, variable) - variables.begin()) + 1;
}

// The branches share variable numbers, which is harmless, as they never meet.
RuleProgram::RuleProgram(std::vector<const Rule*> rules, FactsOf facts, Yield yield, Dictionary& terms)
    : rules_(std::move(rules)), yield_(yield) {
  algebra::Query round{.source = "the rules", .form = algebra::QueryForm::construct};
  for (const Age age : {Age::fresh, Age::old, Age::any}) round.windows.push_back({.with_kb = age != Age::fresh});
  std::size_t width = 0;
  for (const Rule* rule : rules_) {
    if (rule->names->variables.size() > round.variables.size()) round.variables = rule->names->variables;
    if (yield != Yield::closure) width = std::max(width, variables_of(*rule).size() + 1);
  }
  algebra::Union branches;
  for (std::size_t number = 0; number < rules_.size(); ++number) {
    const Rule& rule = *rules_[number];
    const std::size_t premises = premises_among(facts, rule);
    for (std::size_t fresh = 0; fresh < premises; ++fresh)
      branches.operands.push_back(variant_of(rule, fresh, facts != FactsOf::window));
    if (premises == 0 || rule.is_per_window) branches.operands.push_back(variant_of(rule, {}, false));
    conclusions_.resize(branches.operands.size(), conclusions_of(number, width, terms));
  }
  round.pattern = make_pattern(std::move(branches));
  round_ = std::make_unique<BoundQuery>(std::move(round), terms);
}

Conclusions RuleProgram::conclusions_of(std::size_t rule, std::size_t width, Dictionary& terms) const {
  const auto slot_of = [&](const algebra::Term& term) -> Slot {
    if (const auto* constant = std::get_if<algebra::Constant>(&term))
      return {Slot::Role::constant, terms.intern(constant->spelling)};
    return {Slot::Role::key, static_cast<Var>(std::get<algebra::Variable>(term))};
  };
  Conclusions rows;
  for (const algebra::TriplePattern& triple : rules_[rule]->head)
    rows.push_back({slot_of(triple.subject), slot_of(triple.predicate), slot_of(triple.object)});
  if (yield_ == Yield::closure) return rows;
  std::vector<Slot> row(width, {Slot::Role::constant, unbound});
  row.front().value = static_cast<std::uint32_t>(rule);
  std::ranges::transform(variables_of(*rules_[rule]), row.begin() + 1, slot_of);
  return {row};
}

void RuleProgram::plan(const Partition& kb, bool optimize) {
  const Estimates estimates{count_in_kb(*round_, kb), guess_facts(*round_)};
  program_ = lower(make_rule_plan(*round_, conclusions_, estimates, optimize), *round_);
  Recursion& recursion = program_.recursion.emplace(recursion_of(*round_, std::exchange(program_.sources, {})));
  recursion.only_looks = yield_ != Yield::closure;
  if (std::ranges::any_of(rules_, computes_values)) recursion.most_rounds = most_rounds_of_invention;
}

Solutions RuleProgram::run(const Rows& facts, Dictionary& new_terms, Batch batch, const Solve& solve) const {
  batch.sources = {&facts, 1};
  batch.terms = new_terms.view();
  Solutions solutions;
  try {
    solve(program_, batch, solutions);
  } catch (const TooManyRounds&) {
    std::vector<std::string> suspects;
    for (const Rule* rule : rules_) {
      if (computes_values(rule)) suspects.push_back(rule->title());
    }
    throw LimitError((*std::ranges::find_if(rules_, computes_values))->place(),
                     fmt::format("the rules are still making new values after {} rounds", most_rounds_of_invention),
                     fmt::format("bound with a FILTER what BIND computes in {}", fmt::join(suspects, " or ")));
  }
  adopt_computed_terms(solutions, yield_ == Yield::closure ? 0 : 1, new_terms);
  return solutions;
}

}  // namespace millrace
