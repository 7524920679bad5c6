// Works back from what a query wants to the rules that can give it, and puts the schema's terms into them.
#pragma once

#include <span>
#include <vector>

#include "host/reason/rule.hpp"
#include "host/reason/schema.hpp"

namespace millrace {

struct Selection {
  std::vector<Rule>
      rules;    // One that still has its `schema` had too many instances, and joins with the schema instead.
  Goals goals;  // Those that were asked for, and all that the rules read.
  bool reads_equalities = false;  // owl:sameAs is asked for, or read by a rule that does not just spread or check it.
};

// Contradictions are wanted for their own sake, if `with_contradictions`.
Selection select_rules(std::span<const Rule> rules, const Goals& wanted, const Schema& schema, Dictionary& terms,
                       bool with_contradictions);

// Unbound for each variable.
Triple constants_of(const algebra::TriplePattern& atom, Dictionary& terms);

void add_goals(const Atoms& atoms, Goals& goals, Dictionary& terms);
void add_reads(const Rule& rule, Goals& goals, Dictionary& terms);

// Lines such as "cax-sco: ?x a :Dog => ?x a :Animal", sorted, with the prefixes of `query`. Conditions and negations
// are left out.
std::vector<std::string> describe(const std::vector<Rule>& rules, const algebra::Query& query);

}  // namespace millrace
