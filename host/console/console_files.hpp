// The console's page and all that it loads, built into the program.
#pragma once

#include <span>
#include <string_view>

namespace millrace {

struct ConsoleFile {
  std::string_view path;  // As it is asked for: "/", or "/console/" and a name.
  std::string_view type;
  std::string_view content;
};

std::span<const ConsoleFile> console_files();

}  // namespace millrace
