// Plain ZeroMQ sockets. A node listens at both ends; producers and consumers connect to it.
//
// Every wait ends with Interrupted once `stop_descriptor` is readable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/transport/transport.hpp"

namespace millrace {

// Whether it is an address such as tcp://127.0.0.1:5555, rather than a path. Throws UsageError for other schemes.
bool is_endpoint(std::string_view name);

struct Endpoint {
  std::string address;
  int stop_descriptor = -1;
  std::function<void(const std::string&)> tell = [](const std::string& /*news*/) {};  // Of a long wait.
};

// PULL. A message's frames are joined, and its text is cut soon after `most_bytes`.
std::unique_ptr<Receiver> listen_for_producers(const Endpoint& endpoint, std::size_t most_bytes);

// XPUB, which waits for its slowest subscriber. It sends nothing until `subscribers` have joined.
std::unique_ptr<Sender> listen_for_subscribers(const Endpoint& endpoint, std::uint64_t subscribers);

std::unique_ptr<Sender> connect_producer(const Endpoint& endpoint);      // PUSH
std::unique_ptr<Receiver> connect_subscriber(const Endpoint& endpoint);  // SUB

std::string zeromq_version();

}  // namespace millrace
