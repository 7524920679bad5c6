#include "host/routes/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/options/values.hpp"
#include "host/query/duration.hpp"
#include "io/text/unicode.hpp"

namespace millrace::serve {
namespace {

constexpr std::size_t longest_name = 128;
constexpr std::size_t most_text_bytes = std::size_t{4} << 20U;
constexpr std::chrono::seconds longest_wait_for_turn{30};

}  // namespace

Registry& Call::registry() const {
  if (site.registry != nullptr) return *site.registry;
  throw Refusal(403, "a node runs what its files say, and has no KB of its own", "`millrace serve` takes changes");
}

const std::string& Call::new_name(std::size_t nth) const {
  const std::string& name = names.at(nth);
  const auto is_plain = [](char byte) { return is_ascii_letter(byte) || is_ascii_digit(byte); };
  const auto fits = [&](char byte) { return is_plain(byte) || byte == '.' || byte == '_' || byte == '-'; };
  if (name.size() <= longest_name && is_plain(name[0]) && std::ranges::all_of(name, fits)) return name;
  throw Refusal(400, fmt::format("a name has up to {} letters, digits, dots, hyphens and underscores", longest_name),
                "it starts with a letter or a digit");
}

bool Call::may_see(const QueryDefinition& query) const {
  return caller.may(Right::read) || (!query.owner.empty() && query.owner == caller.identity);
}

Directory::QueryEntry Call::query(std::size_t nth) const {
  Directory::QueryEntry entry = site.directory()->query(names.at(nth));
  return may_see(entry.query->definition()) ? entry : Directory().query(names[nth]);
}

http::Fields Call::parameters(std::initializer_list<std::string_view> known) const {
  http::Fields fields = http::form_fields(request.query);
  for (const auto& [name, value] : fields) {
    if (std::ranges::count(known, name) == 0)
      throw Refusal(400, fmt::format("there is no parameter \"{}\"", name),
                    fmt::format("there are {}", fmt::join(known, ", ")));
  }
  return fields;
}

std::string_view Call::choose(std::initializer_list<std::string_view> types) const {
  if (const auto best = http::best_offer(request.header("accept"), types)) return std::data(types)[*best];
  throw Refusal(406, "the request accepts no type that this has", fmt::format("there are {}", fmt::join(types, ", ")));
}

// What curl sends unless it is told otherwise says nothing of the body.
void Call::require_type(std::initializer_list<std::string_view> types) const {
  const std::string type = request.content_type();
  if (type.empty() || type == "text/plain" || type == "application/x-www-form-urlencoded" ||
      std::ranges::count(types, type) > 0)
    return;
  throw Refusal(415, fmt::format("the body is {}", type), fmt::format("it must be {}", fmt::join(types, " or ")));
}

std::string Call::take_text() const {
  std::string text = std::move(request.body);
  if (text.size() > most_text_bytes) throw Refusal(413, "this body can have " + describe_bytes(most_text_bytes));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (const std::size_t bad = find_invalid_utf8(text); bad != std::string::npos)
    throw Refusal(400, fmt::format("the body is not UTF-8, from byte {} on", bad + 1), std::string(invalid_utf8_help));
  return text;
}

Json Call::json_body() const {
  require_type({"application/json"});
  const auto stay_flat = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 1) throw Refusal(400, "the values in this JSON must be strings, numbers or booleans");
    return true;
  };
  try {
    Json value = Json::parse(take_text(), stay_flat);
    if (!value.is_object()) throw Refusal(400, "the body is not a JSON object");
    return value;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Refusal(400, fmt::format("the body is not JSON:{}", message.substr(message.find(']') + 1)));
  }
}

std::string Call::own_url() const {
  const std::string url = site.server.url();
  return url.substr(0, url.find("//") + 2).append(ascii_lowered(request.header("host")));
}

std::shared_ptr<void> Call::wait_for_turn() const {
  if (!site.evaluations.try_acquire_for(longest_wait_for_turn))
    throw Refusal(429, fmt::format("{} other queries have been running for long", Site::most_evaluations));
  return {&site.evaluations, [](std::counting_semaphore<>* turns) { turns->release(); }};
}

Interruption::Check Call::time_limit() const {
  return [this, deadline = Clock::now() + site.options.query_timeout] {
    if (site.registry != nullptr && site.registry->is_stopped()) throw Refusal(503, "the server is stopping");
    if (Clock::now() < deadline) return;
    throw Refusal(422, "this has taken more than the limit of " + format_duration(site.options.query_timeout),
                  "raise it with --query-timeout");
  };
}

Settings Call::query_settings() const {
  Settings settings = http::form_fields(request.query);
  if (const std::optional<std::string> memory = value_of(settings, "memory"))
    size_value("memory", *memory, site.options.resources.memory_bytes);
  return with_defaults(std::move(settings), site.options);
}

std::optional<std::string> value_of(const http::Fields& fields, std::string_view name) {
  std::optional<std::string> found;
  for (const auto& [own, value] : fields) {
    if (own == name && std::exchange(found, value)) throw Refusal(400, fmt::format("{} is given twice", name));
  }
  return found;
}

std::optional<std::uint64_t> count_in(const http::Fields& fields, std::string_view name) {
  const std::optional<std::string> text = value_of(fields, name);
  return text ? std::optional(count_value(name, *text, 0, OptionGroup::any_count)) : std::nullopt;
}

Response json_reply(const Json& value, unsigned status) {
  return {status, "application/json", value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

Response text_reply(std::string_view type, std::string text) {
  return {200, fmt::format("{}{}", type, type.starts_with("text/") ? "; charset=utf-8" : ""), std::move(text)};
}

// A parameter's name is part of its key, as in a network's file.
Json json_of(const Settings& settings) {
  Json all = Json::object();
  for (const auto& [name, value] : settings) {
    const std::size_t equals = name == "param" ? value.find('=') : std::string::npos;
    all[equals == std::string::npos ? name : "param." + value.substr(0, equals)] = value.substr(equals + 1);
  }
  return all;
}

Json json_of(const std::optional<Timestamp>& time) {
  return time > Timestamp::min() && time < Timestamp::max() ? Json(format_timestamp(*time)) : Json();
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace millrace::serve
