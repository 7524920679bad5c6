// From arguments to what the user asked for.
#pragma once

#include <string>
#include <variant>

#include "host/generate/workloads.hpp"
#include "host/node/clients.hpp"
#include "host/node/options.hpp"

namespace millrace {

struct ExplainCommand {
  QueryOptions query;
  Resources resources;
};

struct ConsumeCommand {
  std::string endpoint;
  std::string out = "-";
};

struct GenerateCommand {
  std::string workload;
  std::string folder;
  WorkloadOptions options;
};

struct DoctorCommand {};

// --help and --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<RunOptions, ExplainCommand, ProduceOptions, ConsumeCommand, GenerateCommand, DoctorCommand,
                             PrintCommand>;

// Throws UsageError.
Command parse_command_line(int count, const char* const* arguments);

}  // namespace millrace
