#include "host/reason/closure.hpp"

#include <algorithm>
#include <map>

#include "host/reason/fact_rows.hpp"
#include "host/reason/selection.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

constexpr std::uint32_t most_contradictions = 1000;

Contradiction contradiction_of(const Rule& rule, const Rows& rows, std::uint32_t row, const BatchTerms& terms) {
  Contradiction found{rule.title(), rule.axioms, rows.first()[row]};
  std::ranges::copy(rule.schema, std::back_inserter(found.premises));
  std::ranges::copy(premises_of(*rule.body), std::back_inserter(found.premises));
  for (algebra::TriplePattern& premise : found.premises) {
    for (algebra::Term* term : {&premise.subject, &premise.predicate, &premise.object}) {
      const auto* variable = std::get_if<algebra::Variable>(term);
      if (variable == nullptr) continue;
      *term = algebra::Constant{std::string(terms[rows.column(column_of(rule, *variable))[row]].text())};
    }
  }
  return found;
}

}  // namespace

Closure::Closure(std::vector<Rule> rules, FactsOf facts, Dictionary& terms)
    : terms_(terms), rules_(std::move(rules)), checked_(terms.intern(vocabulary::rdf_type)) {
  std::erase_if(rules_, [&](const Rule& rule) { return !applies_to(facts, rule); });
  std::map<unsigned, std::vector<const Rule*>> strata{{0, {}}};
  std::vector<const Rule*> built_in;
  std::vector<const Rule*> checks;
  for (const Rule& rule : rules_) {
    (rule.is_contradiction ? checks : (rule.is_built_in() ? built_in : strata[rule.stratum])).push_back(&rule);
    if (!rule.is_contradiction) continue;
    add_reads(rule, checked_, terms);
    checks_always_ = checks_always_ || rule.is_per_window || facts == FactsOf::kb;
  }
  for (auto& [number, stratum] : strata) {
    std::ranges::copy(built_in, std::back_inserter(stratum));
    if (!stratum.empty()) strata_.emplace_back(std::move(stratum), facts, Yield::closure, terms);
  }
  if (!checks.empty()) checks_.emplace(std::move(checks), facts, Yield::instances, terms);
}

void Closure::plan(const Partition& kb, bool optimize) {
  for (RuleProgram& stratum : strata_) stratum.plan(kb, optimize);
  if (checks_) checks_->plan(kb, optimize);
}

void Closure::derive(Rows& facts, Dictionary& new_terms, const Batch& batch, const Solve& solve,
                     Outcome& outcome) const {
  for (const RuleProgram& stratum : strata_) {
    Solutions closed = stratum.run(facts, new_terms, batch, solve);
    facts = std::move(closed.rows);
    outcome.rows_processed += closed.rows_processed;
  }
}

void Closure::check(const Rows& facts, Dictionary& new_terms, const Batch& batch, const Solve& solve,
                    Outcome& outcome) const {
  if (!checks_) return;
  const Rows suspects = rows_of(facts, checked_);
  if (suspects.size == 0 && !checks_always_) return;
  const Solutions found = checks_->run(suspects, new_terms, batch, solve);
  outcome.rows_processed += found.rows_processed;
  const BatchTerms terms = all_terms(terms_, new_terms.view());
  for (std::uint32_t row = 0; row < std::min(found.rows.size, most_contradictions); ++row)
    outcome.contradictions.push_back(
        contradiction_of(*checks_->rules()[found.rows.column(0)[row]], found.rows, row, terms));
}

}  // namespace millrace
