// One request as a route sees it, and the pieces of which routes make their replies.
#pragma once

#include <nlohmann/json.hpp>
#include <semaphore>

#include "host/routes/access.hpp"
#include "host/serve/registry.hpp"
#include "io/http/server.hpp"
#include "kernels/interruption.hpp"

namespace millrace::serve {

using Json = nlohmann::ordered_json;
using http::Refusal;
using http::Response;

// What the routes answer from.
struct Site {
  static constexpr std::ptrdiff_t most_evaluations = 4;

  const RegistryOptions& options;
  Registry* registry;  // Null for a node, which has `fixed` instead.
  DirectoryPtr fixed;
  RejectLog& rejects;
  const http::Server& server;
  std::array<std::atomic<std::uint64_t>, 6> replies{};  // By the first digit of their status.
  std::counting_semaphore<> evaluations{most_evaluations};

  [[nodiscard]] DirectoryPtr directory() const { return registry != nullptr ? registry->directory() : fixed; }
};

class Call {
 public:
  Site& site;
  http::Request& request;
  Caller caller;
  std::vector<std::string> names;  // The open segments of its route, decoded.

  // All of these throw a Refusal.
  [[nodiscard]] Registry& registry() const;
  [[nodiscard]] const std::string& new_name(std::size_t nth) const;
  [[nodiscard]] Directory::QueryEntry query(std::size_t nth) const;  // One that the caller may see.
  [[nodiscard]] http::Fields parameters(std::initializer_list<std::string_view> known) const;
  [[nodiscard]] std::string_view choose(std::initializer_list<std::string_view> types) const;
  void require_type(std::initializer_list<std::string_view> types) const;
  [[nodiscard]] std::string take_text() const;  // A body that is a query or the like.
  [[nodiscard]] Json json_body() const;
  [[nodiscard]] Settings query_settings() const;

  [[nodiscard]] bool may_see(const QueryDefinition& query) const;
  [[nodiscard]] std::string own_url() const;  // Of the server, as the client names it.

  // A one-off evaluation has a query's memory, so only a few run at once.
  [[nodiscard]] std::shared_ptr<void> wait_for_turn() const;
  [[nodiscard]] Interruption::Check time_limit() const;  // From now.
};

struct Route {
  std::string_view method;
  std::string_view path;      // A segment `*` is open.
  std::vector<Right> rights;  // Any one will do.
  Response (*answer)(Call&);
};

std::optional<std::string> value_of(const http::Fields& fields, std::string_view name);
std::optional<std::uint64_t> count_in(const http::Fields& fields, std::string_view name);

Response json_reply(const Json& value, unsigned status = 200);
Response text_reply(std::string_view type, std::string text);
Json json_of(const Settings& settings);
Json json_of(const std::optional<Timestamp>& time);
Json text_or_null(const std::string& text);

}  // namespace millrace::serve
