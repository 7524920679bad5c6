// From arguments to the command that the user asked for.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "host/options/command.hpp"

namespace millrace {

inline constexpr const char* program_summary =
    "Millrace answers continuous SPARQL queries over RDF streams, on a GPU or on CPU cores.";

// The one of `commands` to run, with its options read, or the text that --help or --version asks for.
// Throws UsageError.
std::variant<Command*, std::string> parse_command_line(const std::vector<std::unique_ptr<Command>>& commands, int count,
                                                       const char* const* arguments);

}  // namespace millrace
