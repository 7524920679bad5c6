#include <fmt/format.h>

#include "host/network/properties.hpp"
#include "host/options/common_options.hpp"
#include "host/options/values.hpp"
#include "io/transport/keys.hpp"

namespace millrace {

OptionGroup add_transport_options(Command& command, TransportOptions& transport, StateOptions& state) {
  OptionGroup group = command.group("Recovery, links and Kafka");
  group.value("--state", "DIR", "Keep checkpoints here, and resume from them",
              [&](const std::string& option, const std::string& text) {
                if (text.empty()) throw UsageError(option + " needs a folder");
                state.path = text;
              });
  group.value(
      "--checkpoint-every", "DURATION", "The usual time between checkpoints (default: 1s; 10s for produce)",
      [&](const std::string& option, const std::string& text) { state.interval = duration_value(option, text); });
  group.size("--link-log", "The most that a link or a topic keeps until it is acknowledged (default: 256M)",
             transport.log_bytes, std::uint64_t{1} << 40U);
  group.value(
      "--key", "FILE", "Encrypt ZeroMQ with this secret key, from `millrace keygen`",
      [&](const std::string& /*option*/, const std::string& text) { transport.keys.secret = read_secret_key(text); });
  group
      .value("--allow", "FILE", "The public keys that may connect, one to a line; repeatable",
             [&](const std::string& /*option*/, const std::string& text) {
               std::ranges::move(read_public_keys(text), std::back_inserter(transport.keys.allowed));
             })
      .is_repeatable = true;
  group.value(
      "--server-key", "FILE", "The public key of the node to connect to",
      [&](const std::string& /*option*/, const std::string& text) { transport.keys.server = read_public_key(text); });
  group.value("--kafka-settings", "FILE", "Settings of librdkafka, as KEY=VALUE lines; the place for passwords",
              [&](const std::string& /*option*/, const std::string& text) {
                for (const auto& [key, value] : read_properties(text))
                  transport.kafka.emplace_back(key.text, value.text);
              });
  group
      .value("--kafka", "KEY=VALUE", "A setting of librdkafka, such as security.protocol=ssl; repeatable",
             [&](const std::string& option, const std::string& text) {
               const std::size_t equals = text.find('=');
               if (equals == 0 || equals == std::string::npos) throw UsageError(option + " takes KEY=VALUE");
               transport.kafka.emplace_back(text.substr(0, equals), text.substr(equals + 1));
             })
      .is_repeatable = true;
  return group;
}

void check_keys(const Keys& keys) {
  if (keys.secret.empty() && (!keys.allowed.empty() || !keys.server.empty()))
    throw UsageError(fmt::format("{} needs --key", keys.allowed.empty() ? "--server-key" : "--allow"),
                     "`millrace keygen FILE` makes one");
}

}  // namespace millrace
