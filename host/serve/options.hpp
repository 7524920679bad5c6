// How a server is to run, as plain data.
#pragma once

#include "host/node/options.hpp"
#include "host/serve/channel.hpp"

namespace millrace::serve {

struct HubOptions {
  OperatorOptions defaults;  // Of every query.
  Resources resources;       // For each query.
  std::optional<Duration> idle;
  ChannelLimits channels;
  std::optional<Duration> patience = std::chrono::seconds(30);  // With a query that holds up others.
  std::uint64_t most_queries = 256;                             // And as many streams, and templates.
  std::vector<std::string> observer_urls;
  bool takes_updates = true;
  StateOptions state;
};

}  // namespace millrace::serve
