// The server from its start to its stop.
#pragma once

#include "host/node/log.hpp"
#include "host/node/stop.hpp"
#include "host/routes/access.hpp"
#include "host/serve/options.hpp"
#include "io/http/server.hpp"

namespace millrace::serve {

struct HttpOptions {
  http::ServerOptions server;
  AccessOptions access;
};

struct ServeOptions {
  HttpOptions http;
  HubOptions hub;
  std::vector<std::pair<std::string, std::string>> sources;  // IRIs, each with an endpoint that feeds it.
  TransportOptions transport;
};

// Returns once `stop` is requested.
void serve(ServeOptions options, Log& log, Stop& stop);

// As run_operators(), with a server that shows the run for as long as it lasts.
void run_and_show(RunOptions run, HttpOptions http, Log& log, Stop& stop);

}  // namespace millrace::serve
