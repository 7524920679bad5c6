#include "host/console/console_files.hpp"

#include <array>

namespace millrace {

std::span<const ConsoleFile> console_files() {
  static const std::array files{
#include "console_table.inc"
  };
  return files;
}

}  // namespace millrace
