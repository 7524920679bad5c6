// `millrace kb build`: turns files of RDF and other snapshots into one snapshot.
#pragma once

#include <string>
#include <vector>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"

namespace millrace {

struct BuildOptions {
  std::vector<std::string> files;
  std::string out;
  std::vector<std::string> query_paths;  // If there are any, it holds only what they can touch.
  QueryOptions query;                    // For each of those.
  Resources resources;
};

// If it throws, as it does when it is stopped, `out` is as it was.
void build_snapshot(const BuildOptions& options, Log& log, Stop& stop);

}  // namespace millrace
