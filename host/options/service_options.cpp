#include <fmt/format.h>

#include "host/options/common_options.hpp"
#include "host/options/values.hpp"

namespace millrace {
namespace {

// IRI, or IRI=URL. An "=" after a "?" belongs to the IRI, unless that is in angle brackets.
ServiceOptions::Allowed allowed_endpoint(const std::string& option, const std::string& text) {
  std::size_t equals = text.find('=', text.starts_with('<') ? text.find('>') : 0);
  if (!text.starts_with('<') && text.find('?') < equals) equals = std::string::npos;
  if (text.empty() || equals == 0 || equals == text.size() - 1)
    throw UsageError(fmt::format("{} takes IRI or IRI=URL, not \"{}\"", option, text));
  return {text.substr(0, equals), equals == std::string::npos ? "" : text.substr(equals + 1)};
}

}  // namespace

void add_service_options(Command& command, ServiceOptions& services) {
  OptionGroup group = command.group("SERVICE");
  group
      .value("--service", "IRI[=URL]", "Allow this SPARQL endpoint, perhaps at another URL; repeatable",
             [&](const std::string& option, const std::string& text) {
               services.allowed.push_back(allowed_endpoint(option, text));
             })
      .is_repeatable = true;
  group.count("--service-batch", "The most sets of values in one request (default: 200)", services.batch, 1, 1'000'000);
  group.value("--service-timeout", "DURATION", "For one request (default: 30s)",
              [&](const std::string& option, const std::string& text) {
                services.timeout = duration_value(option, text);
                if (services.timeout.count() == 0) throw UsageError(option + " must be more than 0");
              });
  group.count("--service-retries", "Further attempts after a failure that may pass (default: 2)", services.retries, 0,
              1000);
  group.size("--service-cache", "For each query's cached answers (default: 64M)", services.cache_bytes,
             std::uint64_t{1} << 50U);
  group.value(
      "--service-max-age", "DURATION", "How long a cached answer is used; 0 for no cache (default: 5m)",
      [&](const std::string& option, const std::string& text) { services.max_age = duration_value(option, text); });
}

}  // namespace millrace
