#include <fmt/format.h>

#include "host/routes/routes.hpp"
#include "io/text/iri.hpp"
#include "io/text/turtle_parser.hpp"
#include "io/text/unicode.hpp"

namespace millrace::serve {
namespace {

constexpr std::chrono::seconds longest_wait_for_room{60};
constexpr std::size_t longest_stream_iri = 2048;
constexpr std::size_t most_description_bytes = std::size_t{1} << 20U;

std::string iri_of(const Call& call) {
  const std::string& name = call.names[0];
  if (name.size() > longest_stream_iri)
    throw Refusal(400, fmt::format("a stream's IRI can have {} bytes", longest_stream_iri));
  if (!std::ranges::all_of(name, [](unsigned char byte) { return is_iri_character(byte); }))
    throw Refusal(400, fmt::format("\"{}\" is not an IRI", name),
                  "leave out its angle brackets, and write a space as %2520");
  return resolve_iri(call.site.options.defaults.query.base, name);
}

Json json_of_stream(const Stream& stream, const Directory& directory) {
  const Stream::Counts counts = stream.counts();
  return {{"iri", stream.iri()},
          {"producer", text_or_null(stream.producer())},
          {"readers", directory.readers_of(stream.iri())},
          {"ended", stream.channel()->has_ended()},
          {"events", counts.events},
          {"rejected", counts.rejected},
          {"latest", json_of(counts.latest)},
          {"kept_bytes", stream.channel()->bytes()},
          {"notes", counts.notes},
          {"mapping", text_or_null(stream.definition().mapping)},
          {"settings", json_of(stream.definition().settings)}};
}

class DescriptionWriter final : public StatementSink {
 public:
  void add(const Statement& statement) override {
    for (const std::string_view term : {statement.subject, statement.predicate, statement.object})
      text.append(term.starts_with("_:") ? fmt::format("_:described{}", term.substr(2)) : std::string(term)) += ' ';
    text += ".\n";
    if (text.size() > most_description_bytes)
      throw Refusal(413, "as N-Triples, a description can have " + describe_bytes(most_description_bytes));
  }

  std::string text;
};

Response list_streams(Call& call) {
  const DirectoryPtr directory = call.site.directory();
  Json all = Json::array();
  for (const auto& [iri, entry] : directory->streams) all.push_back(json_of_stream(*entry.stream, *directory));
  return json_reply({{"streams", std::move(all)}});
}

Response show_counts(const Call& call, unsigned status) {
  const DirectoryPtr directory = call.site.directory();
  return json_reply(json_of_stream(*directory->stream(iri_of(call)), *directory), status);
}

bool is_fed(const Directory& directory, const std::string& iri) {
  return directory.streams.contains(iri) && directory.stream(iri)->producer().empty() &&
         !directory.stream(iri)->channel()->has_ended();
}

// A producer that only makes sure that its stream is there must not wipe out its mapping.
Response put_stream(Call& call) {
  Registry& registry = call.registry();
  StreamDefinition definition{iri_of(call), http::form_fields(call.request.query)};
  if (!call.request.body.empty()) call.require_type({"application/sparql-query", "text/turtle"});
  const std::string text = call.take_text();
  if (call.request.content_type() == "text/turtle") {
    DescriptionWriter writer;
    parse_turtle(*text_in_memory(text), "the body", definition.iri, call.site.options.resources.limits,
                 TurtleSyntax::turtle, writer);
    definition.description = std::move(writer.text);
  } else {
    if (text.find_first_not_of(" \t\r\n") == text.find("@prefix") && !text.empty())
      throw Refusal(400, "the body of PUT is a mapping", "POST feeds a stream");
    definition.mapping = text;
  }
  if (definition == StreamDefinition{definition.iri} && is_fed(*call.site.directory(), definition.iri))
    return show_counts(call, 200);
  return show_counts(call, registry.put_stream(definition) ? 201 : 200);
}

Response get_stream(Call& call) {
  const std::shared_ptr<Stream> stream = call.site.directory()->stream(iri_of(call));
  constexpr std::array<std::string_view, 4> types{"application/trig", "application/n-quads", "text/turtle",
                                                  "application/json"};
  if (http::best_offer(call.request.header("accept"), types) != types.size() - 1) return describe_stream(call, *stream);
  count_in(call.parameters({"last"}), "last");
  return show_counts(call, 200);
}

// The content tells the syntax, as in any message.
Response post_events(Call& call) {
  Registry& registry = call.registry();
  const std::string iri = iri_of(call);
  const std::string type = call.request.content_type();
  if ((type == "text/csv" || type == "application/x-ndjson") &&
      call.site.directory()->stream(iri)->definition().mapping.empty())
    throw Refusal(415, "this stream takes RDF", "register it with a mapping as the body of PUT");
  if (type.starts_with("multipart/")) throw Refusal(415, "the body is a form", "send the events themselves");
  if (call.request.body.empty()) throw Refusal(400, "the body is empty");
  if (is_end_message(call.request.body) && !call.caller.may(Right::all))
    throw Refusal(403, "this token may not end a stream");
  const Stream::Counts taken = registry.post(iri, {call.request.body, call.request.body.size()}, longest_wait_for_room);
  return json_reply({{"events", taken.events}, {"triples", taken.triples}, {"notes", taken.notes}}, 202);
}

Response remove_stream(Call& call) {
  call.registry().remove_stream(iri_of(call));
  return {204};
}

Response follow_stream(Call& call) {
  return follow(call, call.site.directory()->stream(iri_of(call))->channel(), nullptr);
}

Response list_rejects(Call& call) {
  Json all = Json::array();
  for (const RejectLog::Reject& reject : call.site.rejects.latest()) {
    all.push_back({{"id", reject.id},
                   {"at", format_timestamp(std::chrono::floor<std::chrono::milliseconds>(reject.at))},
                   {"kind", reject.is_late ? "late" : "bad"},
                   {"stream", text_or_null(reject.stream)},
                   {"query", text_or_null(reject.query)},
                   {"reason", reject.reason},
                   {"text", reject.text}});
  }
  return json_reply({{"rejects", std::move(all)}});
}

}  // namespace

std::vector<Route> stream_routes() {
  return {
      {"GET", "/streams", {Right::read}, list_streams},      {"GET", "/streams/*", {Right::read}, get_stream},
      {"PUT", "/streams/*", {Right::all}, put_stream},       {"POST", "/streams/*", {Right::post}, post_events},
      {"DELETE", "/streams/*", {Right::all}, remove_stream}, {"GET", "/streams/*/events", {Right::read}, follow_stream},
      {"GET", "/rejects", {Right::read}, list_rejects}};
}

}  // namespace millrace::serve
