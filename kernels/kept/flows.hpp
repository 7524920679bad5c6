// What each table of a program holds in a slide.
#pragma once

#include <vector>

#include "kernels/engine.hpp"

namespace millrace {

enum class Flow : std::uint8_t {
  arrivals,  // Its new rows, each for [0, expiry). Nothing that comes later can take one away.
  whole,     // All of its rows, for [0, 1).
  changes,   // The rows that have gone, for [0, 1), and those that have come, for [1, 2).
};

struct TableFlow {
  Flow flow = Flow::arrivals;
  bool takes_arrivals = false;  // Its step reads inputs as they are. Any other step reads them whole.
  bool is_recalled = false;     // It has arrivals, and is also wanted whole.
};

// By table. The last has arrivals only if the slide wants changes.
std::vector<TableFlow> flows_of(const Program& program, const Slide& slide);

}  // namespace millrace
