// How a server is to run, as plain data.
#pragma once

#include "host/node/options.hpp"
#include "host/options/settings.hpp"
#include "host/serve/channel.hpp"

namespace millrace::serve {

struct RegistryOptions {
  OperatorOptions defaults;
  Settings default_settings;  // They become a query's own when it is registered, so a later start cannot change them.
  Resources resources;        // For each query.
  ChannelLimits channels;
  std::optional<Duration> patience = std::chrono::seconds(30);  // With a query that holds up others.
  std::uint64_t most_queries = 256;                             // And as many streams, and templates.
  Duration query_timeout = std::chrono::seconds(60);            // Of those that run once.
  std::vector<std::string> observer_urls;
  bool takes_updates = true;
  StateOptions state;
};

}  // namespace millrace::serve
