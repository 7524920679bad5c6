// A triple of ids on the host.
#pragma once

#include <array>

#include "kernels/terms.hpp"

namespace millrace {

// Subject, predicate, object. In a pattern, `unbound` matches any term.
using Triple = std::array<TermId, 3>;

}  // namespace millrace
