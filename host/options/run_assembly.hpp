// From the queries and options of `run` to what the engine is given.
#pragma once

#include <span>

#include "host/options/run_options.hpp"

namespace millrace {

struct QuerySource {
  std::string path;
  std::string text;  // Unless it is empty, it stands for the content of that file.
};

std::vector<Operator> read_operators(RunArguments& given, std::span<const QuerySource> queries, Log& log);

// Throws UsageError if the options do not fit together.
RunOptions assemble_run(const RunArguments& given, std::vector<Operator> operators);

}  // namespace millrace
