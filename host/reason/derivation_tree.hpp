// A derivation for people: a fact to a line, with what it follows from indented below it.
#pragma once

#include <functional>
#include <string>

#include "host/reason/derivations.hpp"

namespace millrace {

// Names the event that states a fact of the window.
using EventOf = std::function<std::string(const Triple&)>;

// Whole lines, of bounded number and length, with the prefixes of `names`. The fact must hold.
std::string print_derivation(const Triple& fact, const Derivations& derivations, const algebra::Query& names,
                             const EventOf& event_of);

// With those prefixes, and cut if it is very long.
std::string print_briefly(const algebra::Query& names, std::string_view spelling);

}  // namespace millrace
