// The sizes past which input is refused. Each has an option that raises it.
#pragma once

#include <cstddef>

namespace millrace {

struct Limits {
  std::size_t term_bytes = std::size_t{16} << 20U;     // --max-term
  std::size_t message_bytes = std::size_t{64} << 20U;  // --max-message
  std::size_t nesting = 256;                           // --max-nesting

  static constexpr std::size_t highest_nesting = 1000;  // What a thread's stack holds with room to spare.
};

}  // namespace millrace
