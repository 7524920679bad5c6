#include "io/read/chunk.hpp"

namespace millrace {

Fault Fault::from(const Error& error) {
  return {error.place(), error.what(), error.help(), dynamic_cast<const LimitError*>(&error) != nullptr};
}

void Fault::raise() const {
  if (is_limit) throw LimitError(place, message, help);
  throw SyntaxError(place, message, help);
}

}  // namespace millrace
