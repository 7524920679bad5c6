#include "host/routes/router.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

// Returns its open segments, still encoded.
std::optional<std::vector<std::string_view>> segments_for(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> open;
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
    if (!path.starts_with(pattern.substr(0, star))) return std::nullopt;
    path.remove_prefix(star);
    path.remove_prefix(open.emplace_back(path.substr(0, path.find('/'))).size());
    if (open.back().empty()) return std::nullopt;
  }
  return pattern == path ? std::optional(open) : std::nullopt;
}

unsigned status_of(const Error& error) {
  if (const auto* const refusal = dynamic_cast<const Refusal*>(&error)) return refusal->status();
  if (dynamic_cast<const LimitError*>(&error) != nullptr) return 413;
  return dynamic_cast<const IoError*>(&error) != nullptr || dynamic_cast<const DeviceError*>(&error) != nullptr ? 503
                                                                                                                : 400;
}

// RFC 9457.
Response problem_of(const Error& error) {
  const unsigned status = status_of(error);
  Json body{{"status", status}, {"title", http::reason_of(status)}, {"detail", error.what()}};
  if (!error.help().empty()) body["help"] = with_settings_named(error.help());
  const Place& place = error.place();
  if (place.line > 0) body["line"] = place.line;
  if (place.column > 0) body.update({{"column", place.column}, {"width", place.width}});
  if (!place.excerpt.empty()) body["excerpt"] = place.excerpt;
  Response response = json_reply(body, status);
  response.type = "application/problem+json";
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"Millrace\"");
  if (status == 405) response.headers.emplace_back("Allow", error.help());
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

Router::Router(Site& site, const Access& access, Log& log) : site_(site), access_(access), log_(log) {
  for (const auto routes : {stream_routes, query_routes, template_routes, sparql_routes, status_routes})
    std::ranges::move(routes(), std::back_inserter(routes_));
}

Router::Match Router::match(const http::Request& request) const {
  access_.check_site(request);
  Match match;
  std::vector<std::string_view> methods;
  for (const Route& route : routes_) {
    const auto segments = segments_for(route.path, request.path);
    if (segments) methods.push_back(route.method);
    if (!segments || route.method != request.method) continue;
    match.route = &route;
    for (const std::string_view segment : *segments) match.names.push_back(http::percent_decoded(segment));
  }
  if (match.route == nullptr && !methods.empty())
    throw Refusal(405, "this path takes other methods", fmt::format("{}", fmt::join(methods, ", ")));
  if (match.route != nullptr && match.route->rights[0] == Right::none) return match;
  match.caller = access_.caller_of(request);
  if (match.route == nullptr) match.route = route_to_stream(request, match);
  if (std::ranges::none_of(match.route->rights, [&](Right right) { return match.caller.may(right); }))
    throw Refusal(403, "this token does not have the right to that");
  return match;
}

// A stream whose IRI is a URL of this server is found there too.
const Route* Router::route_to_stream(const http::Request& request, Match& match) const {
  const DirectoryPtr directory = site_.directory();
  for (const std::string_view scheme : {"http", "https"}) {
    match.names = {fmt::format("{}://{}{}", scheme, request.header("host"), request.path)};
    if (request.method != "GET" || !directory->streams.contains(match.names[0])) continue;
    return &*std::ranges::find_if(
        routes_, [](const Route& route) { return route.method == "GET" && route.path == "/streams/*"; });
  }
  throw Refusal(404, "there is nothing at this path",
                request.path.starts_with("/streams/") ? "percent-encode the stream's IRI, with / as %2F"
                                                      : "/openapi.json lists what there is");
}

void Router::admit(const http::Request& head) {
  const bool has_body = !head.header("transfer-encoding").empty() ||
                        head.header("content-length").find_first_not_of('0') != std::string_view::npos;
  if (match(head).route->rights[0] == Right::none && has_body) throw Refusal(400, "this path takes no body");
}

Response Router::answer(http::Request& request) {
  Match found = match(request);
  Call call{site_, request, std::move(found.caller), std::move(found.names)};
  return finish(found.route->answer(call));
}

Response Router::explain_failure() {
  try {
    throw;
  } catch (const Error& error) {
    Response response = problem_of(error);
    if (site_.registry != nullptr) response.body = site_.registry->kb().store().without_paths(std::move(response.body));
    return finish(std::move(response));
  } catch (const std::bad_alloc&) {
    return finish(problem_of(Refusal(503, "the system is out of memory")));
  } catch (const std::system_error& error) {
    log_.warn(Error(error.what()));
    return finish(problem_of(Refusal(503, error.code().message())));
  } catch (const std::exception& error) {
    log_.warn(Error(fmt::format("a request has met a fault of the server: {}", error.what())));
    return finish(problem_of(Refusal(500, "this is a fault of the server, and its log has more")));
  }
}

// No reply can be taken for a page, framed, or made to load from elsewhere.
Response Router::finish(Response response) {
  ++site_.replies.at(response.status / 100);
  response.headers.insert(response.headers.end(),
                          {{"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"},
                           {"X-Content-Type-Options", "nosniff"},
                           {"Cache-Control", "no-store"}});
  return response;
}

}  // namespace millrace::serve
