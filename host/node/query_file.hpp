// From a query's file, in any dialect or in RSP-SPIN, to its algebra with its parameters filled.
#pragma once

#include "host/node/log.hpp"
#include "host/node/options.hpp"

namespace millrace {

// What its relative IRIs start from. That of a confined query shows no folder.
std::string base_of(const QueryOptions& options);

// A confined query's texts are those in the options, even if they are empty.
algebra::Query read_query(const QueryOptions& options, const Limits& limits, Log& log);

// Its parameters stay open, whatever the options give them.
algebra::Query read_template(const QueryOptions& options, const Limits& limits, Log& log);

// For a command with several queries, each of which takes only the parameters that it has. Once all are read, the
// second throws UsageError if none took one.
void share_arguments(QueryOptions& options);
void check_shared_arguments(const QueryOptions& options);

}  // namespace millrace
