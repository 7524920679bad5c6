#include <fmt/format.h>

#include <fstream>

#include "host/network/properties.hpp"
#include "host/options/common_options.hpp"
#include "host/options/values.hpp"
#include "io/transport/keys.hpp"

namespace millrace {
namespace {

// Any line may be a password, so no message shows one.
MqttSettings read_mqtt_settings(const std::string& path) {
  MqttSettings settings;
  const std::map<std::string, std::string*> targets{{"username", &settings.username},
                                                    {"password", &settings.password},
                                                    {"cafile", &settings.ca_file},
                                                    {"certfile", &settings.certificate_file},
                                                    {"keyfile", &settings.key_file}};
  for (const auto& [key, value] : read_properties(path)) {
    const Place place{path, key.place.line};
    const auto target = targets.find(key.text);
    if (target == targets.end())
      throw UsageError(place, "this line sets none of username, password, cafile, certfile and keyfile");
    const bool is_path = key.text.ends_with("file");
    *target->second = is_path ? path_beside(path, value.text) : value.text;
    if (is_path && (value.text.empty() || !std::ifstream(*target->second)))
      throw UsageError(place, fmt::format("the {} \"{}\" cannot be read", key.text, *target->second));
  }
  if (settings.username.empty() && !settings.password.empty())
    throw UsageError(Place{path}, "a password needs a username");
  if (settings.certificate_file.empty() != settings.key_file.empty())
    throw UsageError(Place{path}, "certfile and keyfile need each other");
  return settings;
}

}  // namespace

OptionGroup add_transport_options(Command& command, TransportOptions& transport, StateOptions& state) {
  OptionGroup group = command.group("Recovery, links and brokers");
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
  group.value(
      "--mqtt-settings", "FILE", "For MQTT, as KEY=VALUE lines: username, password, cafile, certfile, keyfile",
      [&](const std::string& /*option*/, const std::string& text) { transport.mqtt = read_mqtt_settings(text); });
  return group;
}

void check_keys(const Keys& keys) {
  if (keys.secret.empty() && (!keys.allowed.empty() || !keys.server.empty()))
    throw UsageError(fmt::format("{} needs --key", keys.allowed.empty() ? "--server-key" : "--allow"),
                     "`millrace keygen FILE` makes one");
}

}  // namespace millrace
