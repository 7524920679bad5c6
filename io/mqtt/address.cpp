#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "io/mqtt/mqtt.hpp"
#include "io/text/unicode.hpp"

namespace millrace::mqtt {
namespace {

constexpr int plain_port = 1883;
constexpr int tls_port = 8883;
constexpr int highest_port = 65535;
constexpr std::size_t longest_topic = 65535;

// A wildcard is a whole level, and # the last one (MQTT 5, section 4.7.1).
bool is_filter(std::string_view topic) {
  for (std::size_t at = 0; (at = topic.find_first_of("+#", at)) != std::string_view::npos; ++at) {
    if (at > 0 && topic[at - 1] != '/') return false;
    if (at + 1 < topic.size() && (topic[at] == '#' || topic[at + 1] != '/')) return false;
  }
  return true;
}

}  // namespace

Address Address::of(std::string_view text) {
  const std::string_view rest = text.substr(text.find("://") + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  if (authority.find('@') != std::string_view::npos) {
    throw UsageError("an address of MQTT has no user or password, since others can read a command line",
                     "put them in a file, and name it with --mqtt-settings");
  }
  const auto refusal = [text](std::string help) {
    return UsageError(fmt::format("{} is not an address of MQTT", text), std::move(help));
  };
  Address address{.has_tls = text.starts_with("mqtts:"),
                  .topic = std::string(rest.substr(std::min(rest.size(), authority.size() + 1)))};
  address.port = address.has_tls ? tls_port : plain_port;
  const bool is_ipv6 = authority.starts_with('[');
  const std::size_t colon = authority.find(':', is_ipv6 ? authority.find(']') : 0);
  std::string_view host = authority.substr(0, colon);
  if (is_ipv6) host = host.ends_with(']') ? host.substr(1, host.size() - 2) : "";
  address.host = host;
  if (colon != std::string_view::npos) {
    const std::string_view port = authority.substr(colon + 1);
    const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
    if (error != std::errc() || end != port.end() || address.port < 1 || address.port > highest_port)
      throw refusal("a port is a number from 1 to 65535");
  }
  if (address.host.empty() || address.topic.empty())
    throw refusal("write mqtt://HOST[:PORT]/TOPIC, or mqtts:// for TLS");
  if (address.topic.size() > longest_topic || printable(address.topic) != address.topic)
    throw refusal("a topic is UTF-8 with no control characters, of at most 65535 bytes");
  if (!is_filter(address.topic)) throw refusal("+ stands for one whole level of a topic, and # for all the last ones");
  return address;
}

}  // namespace millrace::mqtt
