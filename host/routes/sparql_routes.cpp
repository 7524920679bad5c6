// The SPARQL 1.1 Protocol. Parameters that it does not name are ignored, since clients add their own.
#include <fmt/format.h>

#include "host/routes/routes.hpp"
#include "io/text/spelling.hpp"

namespace millrace::serve {
namespace {

ProtocolDataset dataset_in(const http::Fields& fields, std::string_view default_name, std::string_view named_name) {
  ProtocolDataset dataset;
  for (const auto& [name, value] : fields) {
    if (value == without_brackets(vocabulary::rdflib_default_graph)) continue;
    if (name == default_name) dataset.default_graphs.push_back(value);
    if (name == named_name) dataset.named_graphs.push_back(value);
  }
  return dataset;
}

ResultFormat format_of(std::string_view type) {
  static const std::map<std::string_view, ResultFormat> formats{{"application/sparql-results+xml", ResultFormat::xml},
                                                                {"application/xml", ResultFormat::xml},
                                                                {"text/csv", ResultFormat::csv},
                                                                {"text/tab-separated-values", ResultFormat::tsv},
                                                                {"text/turtle", ResultFormat::turtle},
                                                                {"application/n-triples", ResultFormat::ntriples},
                                                                {"application/n-quads", ResultFormat::nquads},
                                                                {"application/trig", ResultFormat::trig}};
  return formats.contains(type) ? formats.at(type) : ResultFormat::json;
}

// A client that asks for graphs in no syntax that there is gets Turtle, which its library can usually read.
Response answer_query(const Call& call, std::string text, const http::Fields& fields) {
  constexpr std::array<std::string_view, 4> graph_types{"text/turtle", "application/n-triples", "application/n-quads",
                                                        "application/trig"};
  if (text.empty()) throw Refusal(400, "the query is empty");
  KbStore& store = call.registry().kb().store();
  const std::shared_ptr<void> turn = call.wait_for_turn();
  const Interruption limit(call.time_limit());
  std::string_view type;
  const auto choose = [&](bool gives_graphs) {
    type = gives_graphs ? graph_types.at(http::best_offer(call.request.header("accept"), graph_types).value_or(0))
                        : call.choose({"application/sparql-results+json", "application/sparql-results+xml", "text/csv",
                                       "text/tab-separated-values", "application/json", "application/xml"});
    return format_of(type);
  };
  KbStore::Answer answer =
      store.query(std::move(text), dataset_in(fields, "default-graph-uri", "named-graph-uri"), choose);
  return text_reply(type, std::move(answer.text));
}

Response answer_update(const Call& call, std::string text, const http::Fields& fields) {
  if (!call.caller.may(Right::all)) throw Refusal(403, "this token may not update the KB");
  if (!call.site.options.takes_updates) throw Refusal(403, "this server has --no-updates");
  const Interruption limit(call.time_limit());
  call.registry().kb().update(std::move(text), dataset_in(fields, "using-graph-uri", "using-named-graph-uri"));
  return {204};
}

Response describe_service(const Call& call) {
  return text_reply("text/turtle",
                    fmt::format(R"(@prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
@prefix formats: <http://www.w3.org/ns/formats/> .

[] a sd:Service ;
  sd:endpoint <{}/sparql> ;
  sd:supportedLanguage sd:SPARQL11Query{} ;
  sd:resultFormat formats:SPARQL_Results_JSON, formats:SPARQL_Results_XML, formats:SPARQL_Results_CSV,
    formats:SPARQL_Results_TSV, formats:Turtle, formats:N-Triples, formats:N-Quads, formats:TriG .
)",
                                call.own_url(), call.site.options.takes_updates ? ", sd:SPARQL11Update" : ""));
}

Response get_sparql(Call& call) {
  static_cast<void>(call.registry());
  const http::Fields fields = http::form_fields(call.request.query);
  if (value_of(fields, "update")) throw Refusal(400, "an update needs POST");
  std::optional<std::string> query = value_of(fields, "query");
  return query ? answer_query(call, std::move(*query), fields) : describe_service(call);
}

Response post_sparql(Call& call) {
  http::Fields fields = http::form_fields(call.request.query);
  const std::string type = call.request.content_type();
  if (type == "application/sparql-query" || type == "application/sparql-update") {
    fields.emplace_back(type.substr(type.find('-') + 1), std::move(call.request.body));
  } else if (type == "application/x-www-form-urlencoded") {
    std::ranges::move(http::form_fields(call.request.body), std::back_inserter(fields));
  } else {
    throw Refusal(415, "the body must be a form, application/sparql-query or application/sparql-update");
  }
  std::optional<std::string> query = value_of(fields, "query");
  std::optional<std::string> update = value_of(fields, "update");
  if (query.has_value() == update.has_value()) throw Refusal(400, "the request must have either a query or an update");
  return query ? answer_query(call, std::move(*query), fields) : answer_update(call, std::move(*update), fields);
}

}  // namespace

std::vector<Route> sparql_routes() {
  return {{"GET", "/sparql", {Right::read}, get_sparql}, {"POST", "/sparql", {Right::read}, post_sparql}};
}

}  // namespace millrace::serve
