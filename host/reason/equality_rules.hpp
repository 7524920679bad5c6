// Rewrites the standard's rules for owl:sameAs into ones that give the same answers for less.
//
// The terms of the KB that are the same are mostly merged before rules see them (equal_terms.hpp). Any other equality,
// such as one that holds only in a window, is a *link*: facts are copied along it, but no pair is made of the two ends
// of a chain unless something reads owl:sameAs.
#pragma once

#include <vector>

#include "host/reason/equal_terms.hpp"
#include "host/reason/fact_rows.hpp"
#include "host/reason/rule.hpp"

namespace millrace {

// Also lets the rules work on representatives. A user's rule that can tell members apart, as by a FILTER, is given the
// facts of each member. See Selection for `reads_equalities`.
void economize_on_equality(std::vector<Rule>& rules, bool reads_equalities, const EqualTerms& equal);

// A lesser saving, after which each rule is still an instance of the standard's. Of the equalities that match one of
// the patterns `asked`, at least one is still found. Those must be patterns that need few pairs.
void spare_pairs(std::vector<Rule>& rules, bool reads_equalities, const Atoms& asked);
bool needs_few_pairs(const algebra::TriplePattern& pattern);

// What the economized rules must know of the classes, in the KB's one evaluation.
std::vector<TimedFact> facts_about(const EqualTerms& equal, Dictionary& terms);

// A rule that pairs the terms which share a key, with only the premises about the first of its head's two.
Rule one_side_of(Rule pairing);

}  // namespace millrace
