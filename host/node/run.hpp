// Runs one continuous query from its stream to its sink.
#pragma once

#include "host/exec/stats.hpp"
#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"

namespace millrace {

// Returns when the input has ended or `stop` is requested. `stats` is filled in even if it throws.
void run_query(const RunOptions& options, Log& log, Stop& stop, Stats& stats);

}  // namespace millrace
