// Keeps a command from overwriting what it reads.
#pragma once

#include <string>
#include <vector>

namespace millrace {

// Throws UsageError if an output is also an input or another output. Empty paths and endpoints are passed over.
void check_files_differ(std::vector<std::string> inputs, const std::vector<std::string>& outputs);

}  // namespace millrace
