#include "host/reason/reasoner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/reason/fact_rows.hpp"
#include "host/reason/list_rules.hpp"
#include "host/reason/strata.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

std::vector<std::string> descriptions_of(const std::vector<Rule>& rules, const algebra::Query& query) {
  std::vector<std::string> lines(rules.size());
  std::ranges::transform(rules, lines.begin(), [&](const Rule& rule) { return describe(rule, query); });
  std::ranges::sort(lines);
  return lines;
}

Solve on_thread(Backends& backends, unsigned thread) {
  return [&backends, thread](const Program& program, const Batch& batch, Solutions& solutions) {
    backends.run(thread, program, batch, solutions);
  };
}

}  // namespace

Reasoner::Reasoner(Reasoning reasoning, BoundQuery& query, KnowledgeBase& kb)
    : reasoning_(std::move(reasoning)),
      query_(query),
      kb_(kb),
      terms_(kb.dictionary()),
      built_in_(rules_of(reasoning_.entailment)),
      schema_kinds_(terms_.intern(vocabulary::rdf_type)),
      kb_goals_(schema_kinds_),
      window_goals_(schema_kinds_) {
  for (const BoundQuery::Demand& demand : query.demands()) {
    if (demand.of_kb) kb_goals_.add(demand.predicate, demand.object);
    if (demand.of_window) window_goals_.add(demand.predicate, demand.object);
  }
  for (const Rule& rule : built_in_) {
    if (!rule.name.starts_with("eq-")) add_goals(rule.schema, schema_kinds_, terms_);
  }
  if (reasoning_.entailment == Entailment::owl_rl) add_list_goals(schema_kinds_, terms_);

  // What an entailment regime reads shows only once the schema has been loaded.
  Goals read = kb_goals_;
  read.add(window_goals_);
  if (!built_in_.empty()) read.add(unbound, unbound);
  const Selection selection = select(read, {}, true);
  for (const Goal goal : selection.goals.all()) query.keep_in_kb(goal.predicate, goal.type);
}

Selection Reasoner::select(const Goals& wanted, const Schema& schema, bool with_users_rules) {
  std::vector<Rule> rules = built_in_;
  if (reasoning_.entailment == Entailment::owl_rl)
    std::ranges::move(list_rules(schema, terms_), std::back_inserter(rules));
  if (with_users_rules) {
    std::ranges::copy(reasoning_.rules, std::back_inserter(rules));
    Goals static_kinds = reasoning_.stream_schema ? Goals(schema_kinds_.rdf_type()) : schema_kinds_;
    if (query_.query().windows.empty()) static_kinds.add(unbound, unbound);
    stratify(rules, static_kinds, schema, terms_);
    for (const Rule& rule : rules) check_negation(rule);
  }
  return select_rules(rules, wanted, schema, terms_, with_users_rules);
}

// The order of the strata follows from the schema, which therefore must not follow from a negation, nor change.
void Reasoner::check_negation(const Rule& rule) {
  if (rule.stratum == 0) return;
  if (reasoning_.stream_schema)
    throw QueryError(rule.place(), "a rule cannot depend on a negation with --stream-schema",
                     "put the schema in a --kb file");
  Goals concluded(schema_kinds_.rdf_type());
  add_goals(rule.head, concluded, terms_);
  if (std::ranges::any_of(concluded.all(), [&](Goal goal) { return schema_kinds_.covers(goal.predicate, goal.type); }))
    throw QueryError(rule.place(), "a rule that depends on a negation cannot conclude schema for --entail",
                     "conclude the members of the class instead");
}

void Reasoner::close_kb(Means means) {
  means_ = std::move(means);
  reports_.emplace(query_.query(), means_.warn);
  Rows asserted = kb_.take_triples();
  std::fill_n(asserted.last(), asserted.size, 1);
  Schema schema;
  if (!built_in_.empty()) saturated(rows_of(asserted, schema_kinds_), schema_kinds_, schema, false);

  Goals wanted = kb_goals_;
  wanted.add(window_goals_);
  wanted.add(schema_kinds_);
  if (reasoning_.stream_schema) wanted.add(unbound, unbound);
  const Rows closed = saturated(asserted, wanted, schema, true);
  asserted = {};
  if (!window_goals_.all().empty()) prepare_windows(closed, schema);
  kb_.set_triples(rows_for_query(closed, kb_goals_, all_terms(terms_, {.first = terms_.view().end()})));
}

// What follows may be schema that calls for more rules. It then starts again, as a negation may have come too early.
Rows Reasoner::saturated(const Rows& asserted, const Goals& wanted, Schema& schema, bool with_users_rules) {
  Goals kinds = schema_kinds_;
  if (reasoning_.entailment == Entailment::owl_rl) kinds.add(terms_.intern(owl("sameAs")), unbound);
  schema.add(asserted, kinds, terms_);
  for (Selection selection = select(wanted, schema, with_users_rules);;) {
    kb_rules_ = descriptions_of(selection.rules, query_.query());
    Rows facts = rows_of(asserted, selection.goals);
    Closure closure(std::move(selection.rules), FactsOf::kb, terms_);
    const Partition nothing{no_triples_, no_quads_, no_triples_, terms_.view()};
    closure.plan(nothing, means_.optimize);
    Dictionary new_terms;
    new_terms.reset(terms_.view().end());
    std::vector<Contradiction> contradictions;
    try {
      Backends backends(nothing, means_.backend, means_.memory_bytes, 1, means_.tell);
      contradictions = closure.apply(facts, new_terms, {.evaluations = 1}, on_thread(backends, 0)).contradictions;
    } catch (const OutOfMemory& failure) {
      throw LimitError(Place{query_.query().source},
                       fmt::format("reasoning over the KB needs {} of memory or more, and the limit is {}",
                                   describe_bytes(std::max(failure.needed_bytes(), means_.memory_bytes)),
                                   describe_bytes(means_.memory_bytes)),
                       "raise the limit with --memory, or look for a rule that makes values without end");
    }
    for (std::uint32_t number = 0; number < new_terms.view().count; ++number)
      terms_.intern(new_terms.view().entry(number));
    if (schema.add(facts, kinds, terms_)) {
      selection = select(wanted, schema, with_users_rules);
      if (descriptions_of(selection.rules, query_.query()) != kb_rules_) continue;
    }
    reports_->contradictions(contradictions, {});
    return facts;
  }
}

void Reasoner::prepare_windows(const Rows& closed, const Schema& schema) {
  Goals wanted = window_goals_;
  if (reasoning_.stream_schema) wanted.add(unbound, unbound);
  Selection selection = select(wanted, schema, true);
  if (reasoning_.stream_schema) {  // The rules join with the schema, wherever they can.
    const auto can_join = [](const Rule& rule) { return rule.is_built_in() && !rule.needs_instances; };
    std::erase_if(selection.rules, can_join);
    std::ranges::copy_if(built_in_, std::back_inserter(selection.rules), can_join);
  }
  const FactsOf facts = reasoning_.stream_schema ? FactsOf::window_with_schema : FactsOf::window;
  std::erase_if(selection.rules, [&](const Rule& rule) { return !applies_to(facts, rule); });
  window_rules_ = descriptions_of(selection.rules, query_.query());
  has_rule_per_window_ = std::ranges::any_of(selection.rules, &Rule::is_per_window);
  negates_in_windows_ = std::ranges::any_of(selection.rules, [](const Rule& rule) { return rule.stratum > 0; });

  Goals read(schema_kinds_.rdf_type());
  for (const Rule& rule : selection.rules) add_reads(rule, read, terms_);
  premises_ = rows_of(closed, read);
  selection.goals.add(schema_kinds_);  // To report them.
  for (const Goal goal : selection.goals.all()) query_.keep_in_streams(goal.predicate, goal.type);

  of_windows_.emplace(std::move(selection.rules), facts, terms_);
  const Partition partition{premises_, no_quads_, no_triples_, terms_.view()};
  of_windows_->plan(partition, means_.optimize);
  backends_.emplace(partition, means_.backend, means_.memory_bytes, means_.threads, means_.tell);
}

Reasoner::SolverFor Reasoner::solver_of(unsigned thread) {
  return [this, thread](std::size_t /*source*/, TermId /*window*/) { return on_thread(*backends_, thread); };
}

std::uint64_t Reasoner::close_windows(Batch& batch, std::span<Rows> sources, Dictionary& new_terms,
                                      const SolverFor& solver_for) {
  if (!of_windows_) return 0;
  std::uint64_t rows_processed = 0;
  const auto close = [&](Rows& facts, const Solve& solve) {
    if (!reasoning_.stream_schema && !built_in_.empty())
      reports_->schema_in_stream(facts, schema_kinds_, all_terms(terms_, batch.terms));
    const Closure::Outcome outcome = of_windows_->apply(facts, new_terms, batch, solve);
    rows_processed += outcome.rows_processed;
    batch.terms = new_terms.view();
    reports_->contradictions(outcome.contradictions, batch.moments);
    facts = rows_for_query(facts, window_goals_, all_terms(terms_, batch.terms));
  };
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const WindowSource& source = query_.sources()[number];
    Rows& rows = sources[number];
    if (source.kind == WindowSource::Kind::triples) close(rows, solver_for(number, unbound));
    if (source.kind != WindowSource::Kind::by_window) continue;
    std::map<TermId, Rows> windows;
    for (const std::uint32_t window : source.windows) {
      const TermId name = terms_.find(query_.query().windows[window].name);
      close(windows[name] = triples_of(rows, name), solver_for(number, name));
    }
    rows = quads_of(windows);
  }
  return rows_processed;
}

std::string Reasoner::describe() const {
  std::string text;
  for (const auto& [title, rules] : {std::pair("the KB", &kb_rules_), std::pair("each window", &window_rules_)}) {
    if (rules == &window_rules_ && !of_windows_) continue;
    text += fmt::format("\nRules for {}:{}\n", title, rules->empty() ? " none can reach the query" : "");
    for (const std::string& rule : *rules) text += fmt::format("  {}\n", rule);
  }
  return text;
}

}  // namespace millrace
