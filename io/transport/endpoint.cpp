#include "io/transport/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/kafka/kafka.hpp"
#include "io/link/link.hpp"
#include "io/mqtt/mqtt.hpp"
#include "io/text/unicode.hpp"
#include "io/transport/dealing.hpp"
#include "io/transport/zeromq.hpp"

namespace millrace {
namespace {

UsageError unknown_scheme(std::string_view name) {
  return UsageError(fmt::format("{} is neither a file nor an endpoint", name), std::string(endpoint_forms));
}

LocalEnds& local_ends_of(const Endpoint& endpoint) {
  if (endpoint.options.local == nullptr) throw unknown_scheme(endpoint.address);
  return *endpoint.options.local;
}

}  // namespace

Transport transport_of(std::string_view name) {
  const std::size_t colon = name.find("://");
  const std::string_view scheme = name.substr(0, colon);
  const auto is_in_scheme = [](char byte) { return is_ascii_letter(byte) || byte == '+'; };
  if (colon == std::string_view::npos || scheme.empty() || !std::ranges::all_of(scheme, is_in_scheme))
    return Transport::file;
  if (scheme == "tcp" || scheme == "ipc") return Transport::plain;
  if (scheme == "link" || scheme == "link+ipc") return Transport::link;
  if (name.starts_with(local_scheme)) return Transport::local;
  if (scheme == "mqtt" || scheme == "mqtts") {
    mqtt::Address::of(name);
    return Transport::mqtt;
  }
  if (scheme != "kafka") throw unknown_scheme(name);
  kafka::Address::of(name);
  return Transport::kafka;
}

bool acknowledges(std::string_view name) {
  const Transport transport = transport_of(name);
  return transport == Transport::link || transport == Transport::kafka || transport == Transport::local;
}

void check_subject(const std::string& address, const std::string& expected, const std::string& stream) {
  const std::string_view subject = subject_of_stream(stream);
  if (expected.empty() || subject == expected) return;
  throw IoError(
      fmt::format("{} carries {}, not {}", address, subject.empty() ? "no stream of a network" : subject, expected),
      "give every machine the same files");
}

std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint, const ReceiverOptions& options) {
  switch (transport_of(endpoint.address)) {
    case Transport::local: return local_ends_of(endpoint).open_receiver(endpoint);
    case Transport::link: return link::open_receiver(endpoint);
    case Transport::kafka: return kafka::open_receiver(endpoint, options);
    case Transport::mqtt: return mqtt::open_receiver(endpoint, options);
    default: return endpoint.dials ? connect_subscriber(endpoint) : listen_for_producers(endpoint, options.most_bytes);
  }
}

std::unique_ptr<Sender> open_sender(const Endpoint& endpoint, const SenderOptions& options) {
  switch (transport_of(endpoint.address)) {
    case Transport::local: return local_ends_of(endpoint).open_sender(endpoint);
    case Transport::link: return link::open_sender(endpoint, options);
    case Transport::kafka: return kafka::open_sender(endpoint, options);
    case Transport::mqtt: return mqtt::open_sender(endpoint, options);
    default: return endpoint.dials ? connect_producer(endpoint) : listen_for_subscribers(endpoint, options.wait_for);
  }
}

std::unique_ptr<Dealer> open_dealer(const Endpoint& endpoint) {
  return transport_of(endpoint.address) == Transport::kafka ? kafka::open_dealer(endpoint)
                                                            : link::open_dealer(endpoint);
}

void serve_tasks(const Endpoint& endpoint, unsigned engines, const TaskWork& work) {
  (transport_of(endpoint.address) == Transport::kafka ? kafka::serve_tasks : link::serve_tasks)(endpoint, engines,
                                                                                                work);
}

}  // namespace millrace
