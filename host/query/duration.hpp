// Lengths of time as queries and options write them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace millrace {

// ISO 8601 ("PT0.5S", "P1D") or numbers with units ("3000ms", "10 s", "1h30m", "10 SECONDS"), in either case. Zero
// is allowed, and needs no unit. Throws SyntaxError, with no place, for anything else: months, years, negative
// lengths, parts of a nanosecond, and what 63 bits of nanoseconds cannot hold.
std::chrono::nanoseconds parse_duration(std::string_view text);

// In the largest unit that divides it: "90s", "2h". parse_duration reads it back.
std::string format_duration(std::chrono::nanoseconds duration);

}  // namespace millrace
