// Which variables a pattern binds, and which it must not be shown.
//
// The planner joins a table with a pattern by extending the table's rows through the pattern, so that the KB is only
// probed. SPARQL evaluates a pattern alone and joins afterwards. The two agree except for a variable that a FILTER, a
// BIND or an OPTIONAL inside reads or sets while the pattern may not have bound it: those are its *private* variables.
#pragma once

#include <set>

#include "host/query/algebra.hpp"

namespace millrace {

using QueryVariables = std::set<algebra::Variable>;

// Those that every solution binds.
QueryVariables certain_variables(const algebra::Pattern& pattern);

// Of the node itself, not of those below it.
QueryVariables private_variables(const algebra::Pattern& pattern);

}  // namespace millrace
