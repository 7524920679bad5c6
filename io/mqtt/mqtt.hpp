// MQTT at QoS 1, through libmosquitto, which is loaded when it is first needed.
#pragma once

#include "io/transport/endpoint.hpp"

namespace millrace::mqtt {

// mqtt://HOST[:PORT]/TOPIC, or mqtts:// for TLS.
struct Address {
  std::string host;
  int port = 0;
  bool has_tls = false;
  std::string topic;

  static Address of(std::string_view text);  // Throws UsageError.
};

// Both wait for the broker's answer, and throw IoError if it refuses or is not there. Later they wait for it to return.
std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint, const ReceiverOptions& options);
std::unique_ptr<Sender> open_sender(const Endpoint& endpoint, const SenderOptions& options);

}  // namespace millrace::mqtt
