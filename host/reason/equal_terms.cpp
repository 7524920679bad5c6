#include "host/reason/equal_terms.hpp"

#include <algorithm>

#include "host/reason/fact_rows.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

// For each position, the terms that may stand there.
using Choices = std::array<std::span<const TermId>, 3>;

template <class Visit>
void for_each_triple(const Choices& choices, const Visit& visit) {
  for (const TermId subject : choices[0]) {
    for (const TermId predicate : choices[1]) {
      for (const TermId object : choices[2]) visit(Triple{subject, predicate, object});
    }
  }
}

}  // namespace

void EqualTerms::pin(TermId term) {
  if (term >= pinned_.size()) pinned_.resize(term + 1);
  pinned_[term] = true;
}

TermId EqualTerms::root_of(TermId term) {
  while (parents_[term] != term) term = parents_[term] = parents_[parents_[term]];
  return term;
}

bool EqualTerms::merge(const Equalities& equalities) {
  if (equalities.empty()) return false;
  while (parents_.size() < terms_.view().end()) parents_.push_back(static_cast<TermId>(parents_.size()));
  const auto stays_apart = [&](TermId term) {
    return terms_.text(term).starts_with('"') || terms_.text(term) == vocabulary::rdf_type;
  };
  const auto rank = [&](TermId term) { return std::pair(!is_pinned(term), terms_.text(term)); };
  bool has_grown = false;
  for (const auto& [one, other] : equalities) {
    TermId kept = root_of(one);
    TermId replaced = root_of(other);
    if (rank(replaced) < rank(kept)) std::swap(kept, replaced);
    if (kept == replaced || is_pinned(replaced) || stays_apart(kept) || stays_apart(replaced)) continue;
    parents_[replaced] = kept;
    has_grown = true;
  }
  members_.clear();
  for (TermId term = 0; term < parents_.size(); ++term) {
    const TermId root = parents_[term] = root_of(term);
    if (root != term) members_.try_emplace(root, 1, root).first->second.push_back(term);
  }
  return has_grown;
}

std::span<const TermId> EqualTerms::members_of(const TermId& term) const {
  const auto found = members_.find(term);
  return found == members_.end() ? std::span(&term, 1) : found->second;
}

std::vector<Goal> EqualTerms::spellings_of(Goal goal) const {
  std::vector<Goal> goals;
  for (const TermId predicate : members_of(goal.predicate)) {
    for (const TermId type : members_of(goal.type)) goals.push_back({predicate, type});
  }
  return goals;
}

void EqualTerms::to_representatives(Rows& triples) const {
  if (empty()) return;
  for (TermId& term : std::span(triples.column(0), triples.column(3))) term = representative(term);
}

Rows EqualTerms::to_members(const Rows& facts, std::span<const Triple> patterns, std::uint64_t most_bytes) const {
  const std::uint64_t most_facts = std::min<std::uint64_t>(most_bytes / sizeof(TimedFact), most_terms);
  std::vector<TimedFact> copies;
  const auto copy = [&](const TimedFact& fact, Choices choices, std::size_t pattern) {
    for (unsigned position = 0; position < 3; ++position) {
      const TermId& constant = patterns[pattern][position];
      if (constant == unbound) continue;
      if (representative(constant) != fact.triple.at(position)) return;
      choices.at(position) = {&constant, 1};
    }
    for_each_triple(choices, [&](const Triple& triple) {
      if (std::ranges::any_of(patterns.first(pattern), [&](const Triple& other) { return matches(other, triple); }))
        return;
      if (copies.size() >= most_facts) throw OutOfMemory((copies.size() + 1) * sizeof(TimedFact));
      copies.push_back({triple, fact.first, fact.last});
    });
  };
  for (std::uint32_t row = 0; row < facts.size; ++row) {
    const TimedFact fact = fact_at(facts, row);
    if (std::ranges::any_of(fact.triple, [&](TermId term) { return representative(term) != term; })) continue;
    const Choices choices{members_of(fact.triple[0]), members_of(fact.triple[1]), members_of(fact.triple[2])};
    if (std::ranges::all_of(choices, [](std::span<const TermId> terms) { return terms.size() == 1; })) {
      copies.push_back(fact);
    } else {
      for (std::size_t pattern = 0; pattern < patterns.size(); ++pattern) copy(fact, choices, pattern);
    }
  }
  return with_facts({}, copies);
}

}  // namespace millrace
