#include "host/options/common_options.hpp"

#include <fmt/format.h>

#include "host/options/values.hpp"
#include "io/text/byte_source.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t any_size = std::uint64_t{1} << 50U;
constexpr std::uint64_t largest_text = std::uint64_t{1} << 30U;

}  // namespace

void add_parameter_option(OptionGroup& group, QueryOptions& query) {
  const auto read = [&query](const std::string& option, const std::string& text) {
    const std::size_t begin = text.starts_with('?') ? 1 : 0;
    const std::size_t end = text.find('=');
    if (end == std::string::npos || end == begin)
      throw UsageError(fmt::format("{} takes NAME=VALUE, not \"{}\"", option, text));
    const auto [entry, is_new] = query.parameters.try_emplace(text.substr(begin, end - begin));
    // A network's file may replace what the command line offers to all its operators.
    if (!is_new && !entry->second.is_taken) throw UsageError(fmt::format("{} gives {} twice", option, entry->first));
    if (!is_new) *entry->second.is_taken = true;
    entry->second = {text.substr(end + 1)};
  };
  group.value("--param", "NAME=VALUE", "Fill a parameter of a template; repeatable", read).is_repeatable = true;
}

void add_context_option(OptionGroup& group, std::map<std::string, std::string>& contexts) {
  const Option::Reader read = [&contexts](const std::string& option, const std::string& text) {
    auto [iri, path] = named_place(text);
    if (iri.starts_with('<') && iri.ends_with('>')) iri = iri.substr(1, iri.size() - 2);
    if (iri.empty() || path.empty() || path == "-")
      throw UsageError(fmt::format("{} takes IRI=FILE, not \"{}\"", option, text));
    contexts[iri] = read_text(path, Limits().message_bytes, "a smaller context");
  };
  if (Option* const same = group.find("--context")) {
    same->read = [first = same->read, read](const std::string& option, const std::string& text) {
      first(option, text);
      read(option, text);
    };
    return;
  }
  group.value("--context", "IRI=FILE", "The JSON-LD context that documents name by this IRI; repeatable", read)
      .is_repeatable = true;
}

void add_meaning_options(OptionGroup& group, QueryOptions& query) {
  add_parameter_option(group, query);
  group.value("--instances", "FILE", "Run an instance of a template for each row of this CSV file",
              [&](const std::string& option, const std::string& text) {
                if (text.empty() || text == "-") throw UsageError(option + " needs a file");
                if (query.instances.is_taken) *query.instances.is_taken = true;
                query.instances = {text};
              });
  group.choice<Entailment>("--entail", "The standard rules to reason with (default: none)", query.entailment,
                           {{"none", Entailment::none}, {"rdfs", Entailment::rdfs}, {"owl-rl", Entailment::owl_rl}});
  group
      .value("--rules", "FILE", "Reason with these rules, in SPARQL or N3; repeatable",
             [&](const std::string& /*option*/, const std::string& text) { query.rule_files.push_back(text); })
      .is_repeatable = true;
  group.flag("--stream-schema", "Take schema triples from the streams too", query.stream_schema);
  group.text("--base", "IRI", "For relative IRIs in the query (default: its file's)", query.base);
}

OptionGroup add_query_options(Command& command, QueryOptions& query) {
  OptionGroup group = command.group("Query and knowledge base");
  group
      .value("--kb", "FILE", "Add RDF or a snapshot to the default graph; repeatable",
             [&](const std::string& /*option*/, const std::string& text) { query.kb_files.push_back(text); })
      .is_repeatable = true;
  group
      .value("--graph", "IRI=FILE", "A named graph, which also answers FROM <IRI>; repeatable",
             [&](const std::string& option, const std::string& text) {
               auto [iri, path] = named_place(text);
               if (iri.empty()) throw UsageError(fmt::format("{} takes IRI=FILE, not \"{}\"", option, text));
               query.graphs.push_back({std::move(iri), std::move(path)});
             })
      .is_repeatable = true;
  add_context_option(group, query.contexts);
  add_meaning_options(group, query);
  group
      .value("--why", "TRIPLE", "Show how this fact, or one that matches this pattern, follows; repeatable",
             [&](const std::string& /*option*/, const std::string& text) { query.why.push_back(text); })
      .is_repeatable = true;
  group.choice<BackendChoice>(
      "--backend", "Where joins run (default: auto)", query.backend,
      {{"auto", BackendChoice::automatic}, {"cpu", BackendChoice::cpu}, {"gpu", BackendChoice::gpu}});
  group.flag("--no-optimize", "Join patterns in the order in which they are written", query.optimize, false);
  return group;
}

OptionGroup add_event_options(Command& command, StreamOptions& stream) {
  using namespace std::chrono_literals;
  OptionGroup group = command.group("Reading events");
  group.choice<RdfSyntax>("--stream-format", "The syntax (default: by extension, or else by content)", stream.syntax,
                          {{"nquads", RdfSyntax::nquads},
                           {"trig", RdfSyntax::trig},
                           {"ntriples", RdfSyntax::ntriples},
                           {"turtle", RdfSyntax::turtle},
                           {"jelly", RdfSyntax::jelly},
                           {"jsonld", RdfSyntax::jsonld},
                           {"dscep", RdfSyntax::dscep}});
  add_context_option(group, stream.contexts);
  group.flag("--sort", "Take a file's statements in any order, and sort its events by time", stream.sort);
  group.text("--time-property", "IRI", "What gives an event's time (default: prov:generatedAtTime)",
             stream.time_property);
  group.choice<Duration>("--time-unit", "Of timestamps that are numbers (default: ms)", stream.time_unit,
                         {{"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}});
  group.text("--metadata-graph", "IRI", "The graph with the events' metadata", stream.metadata_graph);
  group.choice<bool>("--on-error", "At a bad event (default: stop a file, skip on an endpoint)", stream.stop_at_error,
                     {{"stop", true}, {"skip", false}});
  return group;
}

void add_rejects_option(Command& command, std::string& rejects_path) {
  command.group("Reading events")
      .text("--rejects", "FILE", "Keep skipped and late events here, each with its reason", rejects_path);
}

OptionGroup add_limits(Command& command, Resources& resources) {
  resources = machine_resources();
  OptionGroup group = command.group("Resources and limits");
  group.size("--memory", "For each of: the KB, held events, joins, a result (default: half of RAM)",
             resources.memory_bytes, any_size);
  group.size("--max-message", "The largest message, query or Turtle statement (default: 64M)",
             resources.limits.message_bytes, largest_text);
  group.size("--max-term", "The longest IRI or literal (default: 16M)", resources.limits.term_bytes, largest_text);
  group.count("--max-nesting", "The deepest nesting in a query or a document (default: 256)", resources.limits.nesting,
              1, Limits::highest_nesting);
  return group;
}

void add_threads_option(OptionGroup& group, Resources& resources) {
  group.count("--threads", "All working threads, readers included (default: one to a core)", resources.threads, 1,
              1024);
}

}  // namespace millrace
