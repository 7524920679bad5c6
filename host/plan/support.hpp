// The parser knows more of the language than the engine evaluates. This is the one list of the difference.
#pragma once

#include "host/query/algebra.hpp"

namespace millrace {

// Throws a QueryError that names and points to the first construct that cannot be run.
void check_supported(const algebra::Query& query);

}  // namespace millrace
