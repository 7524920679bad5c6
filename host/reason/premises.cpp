#include "host/reason/premises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/reason/kb_closure.hpp"
#include "host/reason/question.hpp"

namespace millrace {
namespace {

Rows facts_of(std::span<const Triple> triples, const Goals& kinds) {
  std::vector<Triple> kept;
  std::ranges::copy_if(triples, std::back_inserter(kept),
                       [&](const Triple& triple) { return kinds.covers(triple[1], triple[2]); });
  Rows facts;
  facts.reset(static_cast<std::uint32_t>(kept.size()), 3);
  for (std::uint32_t position = 0; position < 3; ++position)
    std::ranges::transform(kept, facts.column(position), [&](const Triple& triple) { return triple[position]; });
  return facts;
}

bool negates(const Rule& rule) { return !negations_of(*rule.body).empty(); }

class PremiseFinder {
 public:
  PremiseFinder(const Reasoning& reasoning, const BoundQuery& query, KnowledgeBase& kb, std::uint64_t memory_bytes)
      : reasoning_(reasoning),
        query_(query),
        kb_(kb),
        terms_(kb.dictionary()),
        means_{.memory_bytes = memory_bytes},
        book_(reasoning, !query.query().windows.empty(), terms_),
        wanted_(book_.schema_kinds()),
        premises_(book_.schema_kinds()) {
    for (const BoundQuery::Demand& demand : query.demands()) {
      if (demand.of_kb || demand.of_window) wanted_.add(demand.predicate, demand.object);
    }
    for (const std::string& text : reasoning.why) {
      const Question question(text, query.query(), reasoning.rules, terms_);
      wanted_.add(question.constants()[1], question.constants()[2]);
    }
  }

  Goals find(const FetchTriples& fetch) && {
    if (reasoning_.stream_schema || wanted_.covers(unbound, unbound)) return everything();
    const Goals& schema_kinds = book_.schema_kinds();
    for (std::optional<std::uint32_t> closed_from;;) {
      fetch(premises_);
      Rows facts = facts_of(kb_.loaded_triples(), premises_);
      if (std::exchange(closed_from, facts.size) == facts.size) break;
      close_schema(std::move(facts));
      const std::vector<Rule> with_checks = book_.select(schema_kinds, schema_, true).rules;
      const Selection selection = select_rules(with_checks, schema_kinds, schema_, terms_, false);
      // What a negation concludes shrinks as more is fetched, so no round would bound the next.
      if (std::ranges::any_of(selection.rules, negates)) return everything();
      add_premises(selection.goals);
    }
    add_premises(book_.select(wanted_, schema_, true).goals);
    return std::move(premises_);
  }

 private:
  Goals everything() {
    premises_.add(unbound, unbound);
    return std::move(premises_);
  }

  void add_premises(const Goals& goals) {
    for (const Goal goal : goals.all()) {
      for (const Goal spelling : equal_->spellings_of(goal)) premises_.add(spelling.predicate, spelling.type);
    }
  }

  void close_schema(Rows facts) {
    equal_.emplace(terms_);
    for (const Goal goal : wanted_.all()) {
      for (const TermId term : {goal.predicate, goal.type}) equal_->pin(term);
    }
    Reports unheard(query_.query(), [](const Error& /*warning*/) {});  // The Reasoner will find them again.
    try {
      schema_ = close_kb({book_, means_, terms_, unheard, &*equal_}, std::move(facts), book_.schema_kinds()).schema;
    } catch (const OutOfMemory&) {
      throw LimitError(Place{query_.query().source},
                       fmt::format("reasoning over the KB's schema needs more memory than the limit of {}",
                                   describe_bytes(means_.memory_bytes)),
                       "raise the limit with --memory, or look for a rule that makes values without end");
    }
  }

  const Reasoning& reasoning_;
  const BoundQuery& query_;
  KnowledgeBase& kb_;
  Dictionary& terms_;
  ReasoningMeans means_;
  RuleBook book_;
  Goals wanted_;
  Goals premises_;
  Schema schema_;  // About the representatives of `equal_`.
  std::optional<EqualTerms> equal_;
};

}  // namespace

Goals find_premises(const Reasoning& reasoning, const BoundQuery& query, KnowledgeBase& kb, const FetchTriples& fetch,
                    std::uint64_t memory_bytes) {
  return PremiseFinder(reasoning, query, kb, memory_bytes).find(fetch);
}

}  // namespace millrace
