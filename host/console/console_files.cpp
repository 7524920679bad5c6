#include "host/console/console_files.hpp"

namespace millrace {

std::span<const ConsoleFile> console_files() { return {}; }

}  // namespace millrace
