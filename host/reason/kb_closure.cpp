#include "host/reason/kb_closure.hpp"

#include <algorithm>

#include "host/reason/equality_rules.hpp"
#include "host/reason/fact_rows.hpp"
#include "host/reason/shared_keys.hpp"

namespace millrace {
namespace {

// Each starts afresh. Equalities that follow from each other more deeply than this are left to be links.
constexpr unsigned most_merging_passes = 8;

// A rule that joins with the schema looks the same whatever that is, but what it reads and when it runs do not.
bool does_the_same(const Selection& a, const Selection& b) {
  const auto timing = [](const Rule& rule) { return std::pair(rule.stratum, rule.is_per_window); };
  return a.goals.all() == b.goals.all() && a.reads_equalities == b.reads_equalities &&
         std::ranges::equal(a.rules, b.rules, {}, timing, timing) && describe(a.rules, {}) == describe(b.rules, {});
}

class KbCloser {
 public:
  KbCloser(const KbTask& task, Rows asserted)
      : task_(task), terms_(task.terms), asserted_(std::move(asserted)), schema_kinds_(task.book.schema_kinds()) {
    std::fill_n(asserted_.last(), asserted_.size, 1);
    if (task.book.has_equality()) schema_kinds_.add(same_as_ = terms_.intern(owl("sameAs")), unbound);
  }

  ClosedKb close(const Goals& wanted) && {
    const Goals& axioms = task_.book.schema_kinds();
    if (task_.book.has_entailment()) saturate(rows_of(asserted_, axioms), axioms, false);
    if (task_.book.has_equality() && task_.equal != nullptr) {
      pin_terms(wanted);
      if (task_.equal->merge(equalities_in(asserted_))) task_.equal->to_representatives(asserted_);
      merging_passes_ = most_merging_passes;
    }
    const Schema of_axioms = closed_.schema;
    while (!saturate(asserted_, wanted, true)) {
      merging_passes_ = task_.equal->merge(unmerged_) ? merging_passes_ - 1 : 0;
      task_.equal->to_representatives(asserted_);
      closed_.schema = of_axioms;
    }
    return std::move(closed_);
  }

 private:
  // Besides what rules and goals name, the terms that must differ: a report should say which they are.
  void pin_terms(const Goals& wanted) {
    EqualTerms& equal = *task_.equal;
    for (const TermId term : task_.book.constants()) equal.pin(term);
    for (const Goal goal : wanted.all()) {
      for (const TermId term : {goal.predicate, goal.type}) equal.pin(term);
    }
    for (const TermId term : std::span(closed_.facts.column(0), closed_.facts.column(3))) equal.pin(term);
    const TermId different = terms_.find(owl("differentFrom"));
    for (std::uint32_t row = 0; row < asserted_.size; ++row) {
      if (asserted_.column(1)[row] != different) continue;
      for (const TermId term : fact_at(asserted_, row).triple) equal.pin(term);
    }
  }

  [[nodiscard]] Equalities equalities_in(const Rows& facts) const {
    Equalities found;
    for (std::uint32_t row = 0; row < facts.size; ++row) {
      if (facts.column(1)[row] == same_as_) found.emplace_back(facts.column(0)[row], facts.column(2)[row]);
    }
    return found;
  }

  // New schema means starting again, as a negation may have come too early. It gives up if it finds terms to merge.
  bool saturate(const Rows& asserted, const Goals& wanted, bool with_users_rules) {
    closed_.schema.add(asserted, schema_kinds_, terms_);
    for (Selection selection = task_.book.select(wanted, closed_.schema, with_users_rules);;) {
      closed_.rules = selection.rules;
      closed_.reads_equalities = selection.reads_equalities;
      closed_.facts = {};
      closed_.facts = rows_of(asserted, selection.goals);
      const std::vector<Contradiction> contradictions = run_pass();
      if (!unmerged_.empty()) return false;
      if (closed_.schema.add(closed_.facts, schema_kinds_, terms_)) {
        const Selection before = std::exchange(selection, task_.book.select(wanted, closed_.schema, with_users_rules));
        if (!does_the_same(before, selection)) continue;
      }
      task_.reports.contradictions(contradictions, {});
      return true;
    }
  }

  // A merging pass only looks for equalities, and is the last if it finds none that is new.
  std::vector<Contradiction> run_pass() {
    std::vector<Rule> rules = closed_.rules;
    std::optional<SharedKeys> keys;
    if (merging_passes_ > 0) {
      keys.emplace(rules, terms_);
      std::erase_if(rules, [](const Rule& rule) { return rule.equality == EqualityRole::spreads; });
    }
    if (task_.equal != nullptr) {
      economize_on_equality(rules, closed_.reads_equalities, *task_.equal);
      if (!task_.equal->empty()) closed_.facts = with_facts(closed_.facts, facts_about(*task_.equal, terms_));
    } else {
      spare_pairs(rules, closed_.reads_equalities, task_.asked_equalities);
    }
    Closure closure(std::move(rules), FactsOf::kb, terms_);

    const Rows no_triples{.width = 3};
    const Rows no_quads{.width = 4};
    const Partition nothing{no_triples, no_quads, no_triples, terms_.view()};
    const ReasoningMeans& means = task_.means;
    closure.plan(nothing, means.optimize);
    if (keys) keys->plan(nothing, means.optimize);
    Backends backends(nothing, means.backend, means.memory_bytes, 1, means.tell);
    const Solve solve = on_thread(backends, 0);
    Dictionary new_terms;
    new_terms.reset(terms_.view().end());

    Closure::Outcome outcome;
    closure.derive(closed_.facts, new_terms, {.evaluations = 1}, solve, outcome);
    unmerged_.clear();
    if (keys) note_unmerged(keys->find(closed_.facts, new_terms, solve));
    if (keys) note_unmerged(equalities_in(closed_.facts));
    if (unmerged_.empty()) closure.check(closed_.facts, new_terms, {.evaluations = 1}, solve, outcome);
    for (std::uint32_t number = 0; number < new_terms.view().count; ++number)
      terms_.intern(new_terms.view().entry(number));
    return std::move(outcome.contradictions);
  }

  void note_unmerged(const Equalities& found) {
    std::ranges::copy_if(found, std::back_inserter(unmerged_), [&](const auto& pair) {
      return task_.equal->representative(pair.first) != task_.equal->representative(pair.second);
    });
  }

  const KbTask& task_;
  Dictionary& terms_;
  Rows asserted_;
  Goals schema_kinds_;  // With owl:sameAs.
  TermId same_as_ = unbound;
  unsigned merging_passes_ = 0;  // That are left.
  Equalities unmerged_;
  ClosedKb closed_;
};

}  // namespace

ClosedKb close_kb(const KbTask& task, Rows asserted, const Goals& wanted) {
  return KbCloser(task, std::move(asserted)).close(wanted);
}

}  // namespace millrace
