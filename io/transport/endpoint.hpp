// An address, how it is to be used, and the transport that its scheme picks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/transport/transport.hpp"
#include "kernels/error.hpp"

namespace millrace {

class Bell;
class LocalEnds;
class State;

enum class Transport : std::uint8_t { file, plain, link, kafka, mqtt, local };

// Throws UsageError for an unknown scheme, and for a malformed address of Kafka or MQTT.
Transport transport_of(std::string_view name);
inline bool is_endpoint(std::string_view name) { return transport_of(name) != Transport::file; }

// Whether what comes from there after a checkpoint comes again after a crash.
bool acknowledges(std::string_view name);

// An address that starts so is one of the program around the run: see LocalEnds.
inline constexpr std::string_view local_scheme = "local://";

inline constexpr std::string_view endpoint_forms =
    "an endpoint is tcp://HOST:PORT, ipc://PATH, link://HOST:PORT, link+ipc://PATH, kafka://BROKERS/TOPIC or "
    "mqtt://HOST/TOPIC";

// CURVE's keys, in Z85. Without a secret one there is neither encryption nor authentication.
struct Keys {
  std::string secret;
  std::vector<std::string> allowed;  // The public keys that may connect.
  std::string server;                // The public key of whoever listens.
};

// Each may be empty. The last three are paths of PEM files.
struct MqttSettings {
  std::string username;
  std::string password;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
};

// What holds for all endpoints of a process.
struct TransportOptions {
  Keys keys;
  std::vector<std::pair<std::string, std::string>> kafka;  // librdkafka's settings; the later one wins.
  std::uint64_t log_bytes = std::uint64_t{256} << 20U;     // The most that a sender keeps until it is acknowledged.
  std::string name;                                        // By which writers know this reader. It may be empty.
  LocalEnds* local = nullptr;
  MqttSettings mqtt;
};

struct Endpoint {
  std::string address;
  bool dials = false;  // As opposed to listening. It means nothing to a broker.
  TransportOptions options;
  std::string subject;  // Between the nodes of a network: the stream's IRI, on which both ends must agree.

  int stop_descriptor = -1;  // Every wait ends with Interrupted once this is readable.
  std::function<void(const std::string&)> tell = [](const std::string& /*news*/) {};
  std::function<void(const Error&)> warn = [](const Error& /*warning*/) {};
  Bell* bell = nullptr;  // Rings when a sender has room again, a dealer has an answer, or a peer has parted.

  State* state = nullptr;
  std::string record;  // Its name there.
};

// Throws IoError if a subject is expected, and the stream of that name has another.
void check_subject(const std::string& address, const std::string& expected, const std::string& stream);

struct ReceiverOptions {
  std::size_t most_bytes = ~std::size_t{0};  // A longer message may be cut soon after this.
  bool is_results = false;                   // It has one writer, which is a node.
  std::optional<Duration> idle;              // After this, a silent partition is not waited for.
};

struct SenderOptions {
  std::uint64_t wait_for = 0;
  std::vector<std::string> readers;  // Of a link: those that are waited for by name.
  std::string foreign_end;           // Of Kafka, for readers that expect nothing but data: what stands for `#end`.
};

// The endpoints of a run that is a part of a larger program, such as the server.
class LocalEnds {
 public:
  virtual ~LocalEnds() = default;
  virtual std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint) = 0;
  virtual std::unique_ptr<Sender> open_sender(const Endpoint& endpoint) = 0;
};

std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint, const ReceiverOptions& options);
std::unique_ptr<Sender> open_sender(const Endpoint& endpoint, const SenderOptions& options);

}  // namespace millrace
