// What the server says of itself: its health, its metrics, its API, and the console.
#include "host/console/console_files.hpp"
#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

constexpr std::string_view openapi =
#include "openapi.inc"
    ;

Response show_health(Call& call) {
  return json_reply({{"status", "ok"}, {"version", MILLRACE_VERSION}, {"editable", call.site.registry != nullptr}});
}

Response show_metrics(Call& call) { return text_reply("text/plain; version=0.0.4", metrics_of(call.site)); }

Response show_api(Call& /*call*/) { return text_reply("application/json", std::string(openapi)); }

Response show_console(Call& call) {
  const auto file = std::ranges::find(console_files(), call.request.path, &ConsoleFile::path);
  if (file == console_files().end()) throw Refusal(404, "the console has no such file");
  return {200, std::string(file->type), std::string(file->content)};
}

}  // namespace

std::vector<Route> status_routes() {
  return {{"GET", "/health", {Right::none}, show_health},
          {"GET", "/metrics", {Right::read}, show_metrics},
          {"GET", "/openapi.json", {Right::none}, show_api},
          {"GET", "/", {Right::none}, show_console},
          {"GET", "/console/*", {Right::none}, show_console}};
}

}  // namespace millrace::serve
