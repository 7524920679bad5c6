// The server from its start to its stop.
#pragma once

#include "host/node/log.hpp"
#include "host/node/stop.hpp"
#include "host/routes/access.hpp"
#include "host/serve/pump.hpp"
#include "io/http/server.hpp"

namespace millrace::serve {

struct HttpOptions {
  http::ServerOptions server;
  AccessOptions access;
};

struct ServeOptions {
  HttpOptions http;
  RegistryOptions registry;
  std::vector<PumpOptions> sources;  // Their IRIs are yet to be resolved.
  TransportOptions transport;
};

// Returns once `stop` is requested.
void serve(ServeOptions options, Log& log, Stop& stop);

// As run_operators(), with a server that shows the run for as long as it lasts.
void run_and_show(RunOptions run, const HttpOptions& http, Log& log, Stop& stop);

}  // namespace millrace::serve
