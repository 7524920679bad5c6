#include "host/cli/http_options.hpp"

#include <fmt/format.h>

#include "host/options/values.hpp"

namespace millrace {
namespace {

void read_http_address(const std::string& option, std::string_view text, http::ServerOptions& server) {
  const std::size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  if (port.empty() || port.find_first_not_of("0123456789") != std::string_view::npos || text.find('/') < text.size())
    throw UsageError(fmt::format("{} takes HOST:PORT or PORT, not \"{}\"", option, text));
  server.port = static_cast<std::uint16_t>(count_value("the port of " + option, port, 0, 65535));
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!host.empty()) server.host = host;
}

}  // namespace

void HttpArguments::declare(Command& command, const std::string& help) {
  OptionGroup group = command.group("HTTP");
  group.value("--http", "[HOST:]PORT", help, [this](const std::string& option, const std::string& text) {
    read_http_address(option, text, options.server);
    has_address = true;
  });
  group
      .value(
          "--http-name", "NAME", "A further host name by which clients reach it; repeatable",
          [this](const std::string& /*option*/, const std::string& text) { options.access.host_names.push_back(text); })
      .is_repeatable = true;
  group.value("--tokens", "FILE", "The tokens that clients need, one to a line, each perhaps with its rights",
              [this](const std::string& option, const std::string& text) {
                if (text.empty()) throw UsageError(option + " needs a file");
                options.access.tokens_path = text;
              });
  group.text("--tls-cert", "FILE", "Serve HTTPS with this chain of certificates, in PEM", options.server.certificate);
  group.text("--tls-key", "FILE", "Its private key, in PEM", options.server.key);
  group.count("--max-connections", "The most clients at once (default: 1024)", options.server.most_connections, 1,
              16000);
  group.value("--http-timeout", "DURATION", "For a request's head, and for each 64K in or out (default: 30s)",
              [this](const std::string& option, const std::string& text) {
                options.server.timeout = duration_value(option, text);
                if (options.server.timeout.count() == 0) throw UsageError(option + " must be more than 0");
              });
}

void HttpArguments::check(bool needs_address) const {
  if (options.server.certificate.empty() != options.server.key.empty())
    throw UsageError("--tls-cert and --tls-key go together");
  if (needs_address && !has_address && !(options.access.tokens_path.empty() && options.server.key.empty()))
    throw UsageError("--tokens and --tls-cert need --http");
}

}  // namespace millrace
