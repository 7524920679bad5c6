// What becomes of a query that cannot keep up.
#pragma once

#include "host/serve/directory.hpp"

namespace millrace::serve {

// Pauses each that has kept a stream full for that long while another reader of it was waiting for more.
void pause_laggards(const Directory& directory, Duration patience, Log& log);

}  // namespace millrace::serve
