// Feeds a stream of the server from an endpoint: each message is as if it were posted.
#pragma once

#include <thread>

#include "host/node/connections.hpp"
#include "host/serve/registry.hpp"

namespace millrace::serve {

struct PumpOptions {
  StreamDefinition stream;  // With only an IRI, one that is registered already stays as it is.
  std::string address;
};

class Pump {
 public:
  // It runs until `stop` is requested, and a failure requests that.
  Pump(Registry& registry, PumpOptions options, const TransportOptions& transport, Log& log, Stop& stop);

  // Waits for its end, and throws what has ended it. With state, that then has what a broker has handed over.
  void finish();

 private:
  void run();
  void deliver(const Message& message);

  Registry& registry_;
  PumpOptions options_;
  Log& log_;
  Stop& stop_;
  Connections connections_;
  std::shared_ptr<Receiver> receiver_;
  bool has_warned_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace millrace::serve
