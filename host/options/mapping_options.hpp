// The options for streams of CSV or JSON.
#pragma once

#include "host/mapping/options.hpp"
#include "host/options/command.hpp"

namespace millrace {

inline constexpr const char* mapping_heading = "CSV and JSON";

// --mapping FILE, where there is one stream. It names a local file, so it is apart from the others.
void add_mapping_file_option(Command& command, MappingOptions& mapping);

void add_mapping_options(Command& command, MappingOptions& mapping);

// Throws UsageError if one of those is set, and there is no mapping.
void check_needs_no_mapping(const MappingOptions& mapping);

}  // namespace millrace
