// Feeds a stream of the server from an endpoint: each message is as if it were posted.
#pragma once

#include <thread>

#include "host/serve/registry.hpp"

namespace millrace::serve {

class Pump {
 public:
  // Registers the stream unless it is there. It runs until `stop` is requested, and a failure requests that.
  Pump(Registry& registry, std::string iri, const std::string& address, const TransportOptions& transport, Log& log,
       Stop& stop);

  // Waits for its end, and throws what has ended it.
  void finish();

 private:
  void deliver(const Message& message);

  Registry& registry_;
  std::string iri_;
  std::string address_;
  Log& log_;
  Stop& stop_;
  Bell bell_;
  std::unique_ptr<Receiver> receiver_;
  bool has_warned_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace millrace::serve
