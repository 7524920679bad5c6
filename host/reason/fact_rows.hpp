// Picks and regroups the triples that go to the rules, and that come from them.
#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "host/reason/goals.hpp"
#include "kb/dictionary.hpp"
#include "kb/triple.hpp"
#include "kernels/engine.hpp"

namespace millrace {

inline BatchTerms all_terms(const Dictionary& kb, const TermsView& others) {
  return {kb.view(), others, {.first = others.end()}};
}

// One row of a table of triples.
struct TimedFact {
  Triple triple{};
  std::uint32_t first = 0;
  std::uint32_t last = 1;
};

inline TimedFact fact_at(const Rows& rows, std::uint32_t row) {
  return {{rows.column(0)[row], rows.column(1)[row], rows.column(2)[row]}, rows.first()[row], rows.last()[row]};
}

inline bool matches(const Triple& pattern, const Triple& triple) {
  return std::ranges::equal(pattern, triple,
                            [](TermId wanted, TermId term) { return wanted == unbound || wanted == term; });
}

// Those of `rows`, and then `more`.
Rows with_facts(const Rows& rows, std::span<const TimedFact> more);

Rows rows_of(const Rows& rows, const Goals& kinds);

// Leaves out what is not legal RDF, such as a literal for a subject: that feeds rules, but matches no query.
Rows rows_for_query(const Rows& rows, const Goals& goals, const BatchTerms& terms);

Rows triples_of(const Rows& quads, TermId graph);
Rows quads_of(const std::map<TermId, Rows>& graphs);

}  // namespace millrace
