#include <fmt/format.h>

#include "host/node/explain.hpp"
#include "host/options/values.hpp"
#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

bool any_query(const QueryDefinition& /*query*/) { return true; }

Response list_queries(Call& call) {
  const DirectoryPtr directory = call.site.directory();
  Json all = Json::array();
  for (const auto& [name, entry] : directory->queries) {
    if (call.may_see(entry.query->definition())) all.push_back(json_of(*entry.query));
  }
  return json_reply({{"queries", std::move(all)}});
}

Response get_query(Call& call) {
  const std::shared_ptr<Query> query = call.query(0).query;
  const std::string_view type = call.choose({"application/json", "application/sparql-query"});
  return type == "application/json" ? json_reply(json_of(*query)) : text_reply(type, query->definition().text);
}

Response put_own_query(Call& call) {
  call.require_type({"application/sparql-query", "text/turtle"});
  return put_query(call, {call.new_name(0), call.take_text(), call.query_settings()}, any_query);
}

Response remove_query(Call& call) {
  call.registry().remove_query(call.query(0).query->name(), any_query);
  return {204};
}

template <bool is_paused>
Response set_paused(Call& call) {
  call.registry().set_paused(call.names[0], is_paused);
  return json_reply(json_of(*call.query(0).query));
}

Response follow_results(Call& call) {
  const std::shared_ptr<Query> query = call.query(0).query;
  return follow(call, query->results(), query.get());
}

Response explain(const Call& call, QueryOptions query, bool reads_kb) {
  if (!reads_kb) {
    query.kb_files.clear();
    query.graphs.clear();
  }
  const std::shared_ptr<void> turn = reads_kb ? call.wait_for_turn() : nullptr;
  const Interruption limit(call.time_limit());
  std::string text;
  NoteTaker log;
  Stop never;
  explain_query(query, call.site.options.resources, [&](const std::string& more) { text += more; }, log, never);
  for (const std::string& note : log.notes) text += fmt::format("\nNote: {}\n", note);
  if (call.site.registry != nullptr) text = call.registry().kb().store().without_paths(std::move(text));
  return text_reply("text/plain", std::move(text));
}

// A node's KB may have been a pipe, and its file may have changed, so only the text that it runs is read.
Response explain_standing(Call& call) {
  const Directory::QueryEntry entry = call.query(0);
  QueryOptions query = entry.query->as_operator().options.query;
  query.text = entry.query->definition().text;
  if (query.text.empty()) return text_reply("text/plain", "A command evaluates this operator's windows.\n");
  query.is_confined = true;
  return explain(call, std::move(query), entry.standing != nullptr);
}

Response explain_body(Call& call) {
  const std::string reads_kb = value_of(call.parameters({"kb"}), "kb").value_or("true");
  if (reads_kb != "true" && reads_kb != "false") throw Refusal(400, "kb takes true or false");
  call.require_type({"application/sparql-query", "text/turtle"});
  const QueryDefinition definition{"query", call.take_text(), call.site.options.default_settings};
  const algebra::Query open = read_as_template(definition, call.site.options);
  const auto is_needed = [](const algebra::Parameter& each) { return !each.is_optional && each.default_value.empty(); };
  if (std::ranges::any_of(open.parameters, is_needed))
    return text_reply("text/plain", "This is a template. Each of its instances has a plan.\n");
  return explain(call, options_for(definition, call.site.options).operators[0].options.query, reads_kb == "true");
}

Json json_of_observer(std::uint64_t number, const Observer& observer) {
  const Observer::Status status = observer.status();
  return {{"id", number},
          {"url", status.url},
          {"delivered", status.delivered},
          {"missed", status.missed},
          {"error", text_or_null(status.error)}};
}

Response list_observers(Call& call) {
  Json all = Json::array();
  for (const Directory::QueryEntry entry = call.query(0); const auto& [number, observer] : entry.observers)
    all.push_back(json_of_observer(number, *observer));
  return json_reply({{"observers", std::move(all)}});
}

Response add_observer(Call& call) {
  const Json body = call.json_body();
  if (body.size() != 1 || !body.contains("url") || !body["url"].is_string())
    throw Refusal(400, R"(the body must be {"url": "..."})");
  const auto [number, is_new] = call.registry().put_observer(call.names[0], body["url"]);
  const Directory::QueryEntry entry = call.query(0);
  if (!entry.observers.contains(number)) throw Refusal(409, "it has been removed meanwhile");
  return json_reply(json_of_observer(number, *entry.observers.at(number)), is_new ? 201 : 200);
}

Response remove_observer(Call& call) {
  call.registry().remove_observer(call.names[0],
                                  count_value("an observer's id", call.names[1], 1, OptionGroup::any_count));
  return {204};
}

}  // namespace

Response put_query(Call& call, const QueryDefinition& definition, const Registry::MayChange& may_change) {
  const bool is_new = call.registry().put_query(definition, may_change);
  return json_reply(json_of(*call.site.directory()->query(definition.name).query), is_new ? 201 : 200);
}

std::string_view name_of(QueryState state) {
  return std::array{"starting", "running", "paused", "finished", "failed"}.at(static_cast<std::size_t>(state));
}

Json json_of(const Query& query) {
  const QueryStatus status = query.status();
  const QueryDefinition& definition = query.definition();
  return {{"name", query.name()},
          {"state", name_of(status.state)},
          {"text", definition.text},
          {"form", algebra::name_of(query.as_operator().query.form)},
          {"reads", query.reads()},
          {"writes", text_or_null(query.writes() ? query.writes()->iri() : "")},
          {"template", text_or_null(definition.template_name)},
          {"settings", json_of(definition.settings)},
          {"events", status.input.events},
          {"late", status.input.late},
          {"rejected", status.input.rejected},
          {"missed", status.backlog.missed},
          {"evaluations", status.output.evaluations},
          {"results", status.output.results},
          {"watermark", json_of(status.output.watermark)},
          {"lag_seconds", std::chrono::duration<double>(status.backlog.age).count()},
          {"backlog_bytes", status.backlog.bytes},
          {"held_bytes", status.held_bytes},
          {"subscribers", query.subscribers()->load()},
          {"notes", status.notes},
          {"error", text_or_null(status.error)}};
}

std::vector<Route> query_routes() {
  const std::vector<Right> sees{Right::read, Right::instantiate};
  return {{"GET", "/queries", sees, list_queries},
          {"GET", "/queries/*", sees, get_query},
          {"PUT", "/queries/*", {Right::all}, put_own_query},
          {"DELETE", "/queries/*", {Right::all}, remove_query},
          {"POST", "/queries/*/pause", {Right::all}, set_paused<true>},
          {"POST", "/queries/*/resume", {Right::all}, set_paused<false>},
          {"GET", "/queries/*/results", sees, follow_results},
          {"GET", "/queries/*/plan", {Right::read}, explain_standing},
          {"GET", "/queries/*/observers", {Right::all}, list_observers},
          {"POST", "/queries/*/observers", {Right::all}, add_observer},
          {"DELETE", "/queries/*/observers/*", {Right::all}, remove_observer},
          {"POST", "/explain", {Right::read}, explain_body}};
}

}  // namespace millrace::serve
