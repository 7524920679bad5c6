// Refuses options that do not fit together, before anything is read or overwritten.
#pragma once

#include <string>
#include <vector>

#include "host/cli/command_line.hpp"

namespace millrace {

// Also fills in the defaults that depend on other options.
void complete_run_command(RunCommand& run, bool max_ahead_given);

// No output may be an input or another output. Empty paths are passed over.
void check_files_differ(std::vector<std::string> inputs, const std::vector<std::string>& outputs);

}  // namespace millrace
