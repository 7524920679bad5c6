#include "host/routes/access.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sha2.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "io/text/byte_source.hpp"
#include "io/text/unicode.hpp"

namespace millrace::serve {
namespace {

constexpr std::size_t shortest_token = 16;
constexpr std::size_t most_token_file_bytes = std::size_t{1} << 20U;

// Tokens are compared by their digests, so the time that it takes tells nothing of them.
std::string digest_of(std::string_view token) {
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA2_CTX hash;
  SHA256Init(&hash);
  SHA256Update(&hash, reinterpret_cast<const std::uint8_t*>(token.data()), token.size());
  SHA256Final(digest.data(), &hash);
  return {digest.begin(), digest.end()};
}

// Empty if it is malformed.
std::string from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  unsigned count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = digits.find(digit);
    if (value == std::string_view::npos) return {};
    bits = (bits << 6U) | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// Many SPARQL clients know only Basic, so a token may be its password.
std::string token_in(std::string_view authorization) {
  const std::size_t space = authorization.find(' ');
  const std::size_t begin = authorization.find_first_not_of(' ', space);
  if (begin == std::string_view::npos) return {};
  const std::string scheme = ascii_lowered(authorization.substr(0, space));
  const std::string_view value = authorization.substr(begin);
  if (scheme != "basic") return scheme == "bearer" ? std::string(value) : "";
  const std::string plain = from_base64(value);
  return plain.substr(plain.find(':') + 1);
}

// Without its port. Empty if it is malformed.
std::string name_in(const std::string& host) {
  const std::size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0);
  const bool has_bad_port = colon != std::string::npos && host.find_first_not_of("0123456789", colon + 1) < host.size();
  return has_bad_port ? "" : host.substr(0, colon);
}

// No other site can have its own name lead to one of these.
bool is_numeric(const std::string& name) {
  in6_addr address{};
  if (!name.starts_with('[') || !name.ends_with(']')) return inet_pton(AF_INET, name.c_str(), &address) == 1;
  return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
}

}  // namespace

bool Caller::may(Right right) const {
  return right == Right::none ||
         std::ranges::any_of(rights, [&](Right own) { return own == right || own == Right::all; });
}

Access::Access(const AccessOptions& options) : host_names_{"localhost"} {
  for (const std::string& name : options.host_names) host_names_.push_back(name_in(ascii_lowered(name)));
  if (!options.tokens_path.empty()) read_tokens(options.tokens_path);
}

void Access::read_tokens(const std::string& path) {
  const std::map<std::string, Right> names{
      {"read", Right::read}, {"post", Right::post}, {"instantiate", Right::instantiate}, {"all", Right::all}};
  std::istringstream lines(read_text(path, most_token_file_bytes, ""));
  Place place{path};
  for (std::string line; std::getline(lines, line);) {
    ++place.line;
    std::istringstream words(line);
    std::string token;
    if (!(words >> token) || token.starts_with('#')) continue;
    if (token.size() < shortest_token) {
      throw SyntaxError(place, fmt::format("a token needs at least {} characters", shortest_token),
                        "`openssl rand -hex 24` makes one");
    }
    Caller caller{{}, digest_of(token)};
    for (std::string word; words >> word && !word.starts_with('#');) {
      if (word.starts_with("name=")) {
        caller.identity = word;
        continue;
      }
      if (!names.contains(word))
        throw SyntaxError(place, "a token is followed by something that is no right",
                          "they are read, post, instantiate and all");
      caller.rights.push_back(names.at(word));
    }
    if (caller.rights.empty()) caller.rights.push_back(Right::all);
    if (!callers_.emplace(digest_of(token), caller).second) throw SyntaxError(place, "this token is given twice");
  }
  if (callers_.empty()) throw SyntaxError(Place{path}, "this file has no token");
}

void Access::check_site(const http::Request& request) const {
  const std::string host = ascii_lowered(request.header("host"));
  if (host.empty() || std::ranges::count(request.headers, "host", &http::Fields::value_type::first) > 1)
    throw http::Refusal(400, "a request must have one Host header");
  if (const std::string name = name_in(host);
      name.empty() || (!is_numeric(name) && std::ranges::count(host_names_, name) == 0))
    throw http::Refusal(403, fmt::format("this server is not {}", host), "--http-name NAME gives it a further name");
  const std::string origin = ascii_lowered(request.header("origin"));
  const std::string_view site = request.header("sec-fetch-site");
  const bool is_foreign = (!origin.empty() && origin != "http://" + host && origin != "https://" + host) ||
                          (!site.empty() && site != "same-origin" && site != "none");
  const bool is_link_to_console = request.method == "GET" && request.path == "/" && origin.empty();
  if (is_foreign && !is_link_to_console) throw http::Refusal(403, "requests from another origin are refused");
}

Caller Access::caller_of(const http::Request& request) const {
  if (callers_.empty()) return {};
  const std::string token = token_in(request.header("authorization"));
  const auto found = callers_.find(digest_of(token));
  if (found != callers_.end()) return found->second;
  throw http::Refusal(401, token.empty() ? "this server needs a token" : "this token is not known",
                      "send the header Authorization: Bearer TOKEN");
}

}  // namespace millrace::serve
