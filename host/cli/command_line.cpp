#include "host/cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>

#include "host/cli/values.hpp"
#include "io/transport/zeromq.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t any_count = std::numeric_limits<std::int64_t>::max();
constexpr std::uint64_t any_size = std::uint64_t{1} << 50U;
constexpr std::uint64_t largest_text = std::uint64_t{1} << 30U;

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

// One heading of a command's help. It reads numbers itself, since CLI11 wraps -1 round and takes 010 as octal.
class OptionGroup {
 public:
  OptionGroup(CLI::App& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  using Reader = std::function<void(const std::string& option, const std::string& text)>;

  CLI::Option* value(const std::string& name, const std::string& kind, const std::string& help, Reader read) {
    const auto each = [name, read = std::move(read)](const CLI::results_t& texts) {
      for (const std::string& text : texts) read(name, text);
      return true;
    };
    return command_.add_option(name, each, help)->type_name(kind)->group(heading_);
  }

  CLI::Option* text(const std::string& name, const std::string& kind, const std::string& help, std::string& target) {
    return value(name, kind, help,
                 [&target](const std::string& /*option*/, const std::string& text) { target = text; });
  }

  template <class Target>
  void count(const std::string& name, const std::string& help, Target& target, std::uint64_t least,
             std::uint64_t most = any_count) {
    value(name, "N", help, [&target, least, most](const std::string& option, const std::string& text) {
      target = count_value(option, text, least, most);
    });
  }

  void size(const std::string& name, const std::string& help, std::uint64_t& target, std::uint64_t most) {
    value(name, "SIZE", help, [&target, most](const std::string& option, const std::string& text) {
      target = size_value(option, text, most);
    });
  }

  template <class Value, class Target>
  void choice(const std::string& name, const std::string& help, Target& target, const Choices<Value>& choices) {
    std::string names;
    for (const auto& [word, meaning] : choices) names += (names.empty() ? "" : "|") + word;
    value(name, names, help, [&target, choices, names](const std::string& option, const std::string& text) {
      const auto found = std::ranges::find(choices, text, &std::pair<std::string, Value>::first);
      if (found == choices.end()) throw UsageError(fmt::format("{} takes {}, not \"{}\"", option, names, text));
      target = found->second;
    });
  }

  void flag(const std::string& name, const std::string& help, bool& target, bool when_given = true) {
    command_.add_flag_callback(name, [&target, when_given] { target = when_given; }, help)->group(heading_);
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

void add_query_options(CLI::App& command, QueryOptions& query) {
  command.add_option("QUERY", query.path, "A file with a query in RSP-QL or C-SPARQL")->required()->type_name("");
  OptionGroup group(command, "Query and knowledge base");
  group
      .value("--kb", "FILE", "Add a file of RDF to the default graph; repeatable",
             [&](const std::string& /*option*/, const std::string& text) { query.kb_files.push_back(text); })
      ->take_all();
  group
      .value("--graph", "IRI=FILE", "The file that answers FROM <IRI>; repeatable",
             [&](const std::string& option, const std::string& text) {
               auto [iri, path] = named_place(text);
               if (iri.empty()) throw UsageError(fmt::format("{} takes IRI=FILE, not \"{}\"", option, text));
               query.graphs.push_back({std::move(iri), std::move(path)});
             })
      ->take_all();
  group.text("--base", "IRI", "For relative IRIs in the query (default: its file's)", query.base);
  group.choice<BackendChoice>(
      "--backend", "Where joins run (default: auto)", query.backend,
      {{"auto", BackendChoice::automatic}, {"cpu", BackendChoice::cpu}, {"gpu", BackendChoice::gpu}});
  group.flag("--no-optimize", "Join patterns in the order in which they are written", query.optimize, false);
}

void add_event_options(CLI::App& command, StreamOptions& stream) {
  using namespace std::chrono_literals;
  OptionGroup group(command, "Reading events");
  group.choice<RdfSyntax>("--stream-format", "The syntax (default: by extension, or else by content)", stream.syntax,
                          {{"nquads", RdfSyntax::nquads},
                           {"trig", RdfSyntax::trig},
                           {"ntriples", RdfSyntax::ntriples},
                           {"turtle", RdfSyntax::turtle}});
  group.flag("--sort", "Take a file's statements in any order, and sort its events by time", stream.sort);
  group.text("--time-property", "IRI", "What gives an event's time (default: prov:generatedAtTime)",
             stream.time_property);
  group.choice<Duration>("--time-unit", "Of timestamps that are numbers (default: ms)", stream.time_unit,
                         {{"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}});
  group.text("--metadata-graph", "IRI", "The graph with the events' metadata", stream.metadata_graph);
  group.choice<bool>("--on-error", "At a bad event (default: stop a file, skip on an endpoint)", stream.stop_at_error,
                     {{"stop", true}, {"skip", false}});
  group.text("--rejects", "FILE", "Keep skipped and late events here, each with its reason", stream.rejects_path);
}

OptionGroup add_limits(CLI::App& command, Resources& resources) {
  resources = machine_resources();
  OptionGroup group(command, "Resources and limits");
  group.size("--memory", "For each of: the KB, held events, joins, a result (default: half of RAM)",
             resources.memory_bytes, any_size);
  group.size("--max-message", "The largest message, query or Turtle statement (default: 64M)",
             resources.limits.message_bytes, largest_text);
  group.size("--max-term", "The longest IRI or literal (default: 16M)", resources.limits.term_bytes, largest_text);
  group.count("--max-nesting", "The deepest nesting in a query or a document (default: 256)", resources.limits.nesting,
              1, Limits::highest_nesting);
  return group;
}

void add_run_options(CLI::App& command, RunOptions& options, bool& max_ahead_given) {
  add_query_options(command, options.query);
  OptionGroup ends(command, "Input and output");
  ends.value("--stream", "[IRI=]SOURCE", "A file, - or an endpoint to listen on: tcp://HOST:PORT, ipc://PATH",
             [&](const std::string& /*option*/, const std::string& text) {
               std::tie(options.stream.iri, options.stream.source) = named_place(text);
             });
  ends.value("--out", "[IRI=]SINK", "A file, - (the default) or an endpoint to listen on",
             [&](const std::string& /*option*/, const std::string& text) {
               std::tie(options.output.iri, options.output.sink) = named_place(text);
             });
  ends.choice<ResultFormat>("--format",
                            "Default: by extension; else trig or table on a terminal, nquads or jsonl off it",
                            options.output.format,
                            {{"nquads", ResultFormat::nquads},
                             {"trig", ResultFormat::trig},
                             {"ntriples", ResultFormat::ntriples},
                             {"turtle", ResultFormat::turtle},
                             {"jsonl", ResultFormat::jsonl},
                             {"table", ResultFormat::table},
                             {"tsv", ResultFormat::tsv},
                             {"csv", ResultFormat::csv}});
  ends.count("--producers", "End once N producers have sent #end (default: never)", options.stream.producers, 1);
  ends.count("--wait-for", "Hold results until N subscribers have joined", options.output.wait_for, 0);
  ends.flag("--shared-blank-nodes", "A blank node label means the same node in every message",
            options.stream.shared_blank_nodes);
  ends.text("--stats", "FILE", "Write counts and times here at exit, as JSON", options.stats_path);
  add_event_options(command, options.stream);

  AggregatorOptions& windows = options.windows;
  OptionGroup time(command, "Time");
  time.choice<bool>("--window-closed", "Which end of a time window belongs to it (default: right)",
                    windows.time.closed_left, {{"right", false}, {"left", true}});
  time.value(
      "--origin", "TIME", "A time at which a window closes (default: 1970-01-01T00:00:00Z)",
      [&](const std::string& option, const std::string& text) { windows.time.origin = time_value(option, text); });
  time.value(
      "--lateness", "DURATION", "How long to wait for events that are out of order (default: 0)",
      [&](const std::string& option, const std::string& text) { windows.lateness = duration_value(option, text); });
  time.value("--max-ahead", "DURATION|off", "Reject events this far ahead of the clock (default: 1d on an endpoint)",
             [&](const std::string& option, const std::string& text) {
               max_ahead_given = true;
               if (text != "off") windows.max_ahead = duration_value(option, text);
             });

  OptionGroup resources = add_limits(command, options.resources);
  resources.count("--threads", "All working threads, readers included (default: one to a core)",
                  options.resources.threads, 1, 1024);
  resources.count("--batch-triples", "The largest batch of windows (default: to suit the back end)",
                  options.batch_triples, 1);
  command.footer(
      "Examples:\n"
      "  millrace run query.rq --kb kb.ttl --stream posts.trig\n"
      "  millrace run query.rq --kb kb.nt.gz --stream tcp://127.0.0.1:5555 --out tcp://127.0.0.1:5556");
}

void add_produce_options(CLI::App& command, ProduceOptions& options) {
  command.add_option("FILE", options.stream.source, "A recorded stream, or -")->required()->type_name("");
  OptionGroup group(command, "Sending");
  group.text("--to", "ENDPOINT", "The --stream endpoint of a node", options.endpoint)->required();
  group.value(
      "--speed", "X", "Replay at X times the recorded pace (default: as fast as it is taken)",
      [&](const std::string& option, const std::string& text) { options.speed = positive_value(option, text); });
  add_event_options(command, options.stream);
  add_limits(command, options.resources);
}

void add_generate_options(CLI::App& command, GenerateCommand& generate) {
  command.add_option("WORKLOAD", generate.workload, fmt::format("One of: {}", fmt::join(workload_names(), ", ")))
      ->required()
      ->type_name("");
  command.add_option("DIR", generate.folder, "Where stream.nq and kb.nt go")->required()->type_name("");
  OptionGroup group(command, "Options");
  group.count("--events", "Events in the stream (default: 60000)", generate.options.events, 0);
  group.count("--unrelated", "KB triples that no query uses (default: 0)", generate.options.unrelated, 0);
  group.count("--seed", "The same seed gives the same bytes (default: 1)", generate.options.seed, 0);
}

// Refuses options that do not fit together, and fills in the defaults that depend on others.
void complete_run_options(RunOptions& options, bool max_ahead_given) {
  const bool listens = is_endpoint(options.stream.source);
  if (listens && options.stream.sort)
    throw UsageError("--sort needs a stream that ends: a file or a pipe", "--lateness orders a live stream");
  if (!listens && options.stream.producers > 0) throw UsageError("--producers needs an endpoint for --stream");
  if (!is_endpoint(options.output.sink) && options.output.wait_for > 0)
    throw UsageError("--wait-for needs an endpoint for --out");
  if (options.output.sink.empty()) throw UsageError("--out needs a file, - or an endpoint");
  if (listens && !max_ahead_given) options.windows.max_ahead = std::chrono::days(1);
  options.output.is_terminal = options.output.sink == "-" && isatty(STDOUT_FILENO) == 1;
}

void require_endpoint(const std::string& text) {
  if (!is_endpoint(text))
    throw UsageError(fmt::format("\"{}\" is not an endpoint", text), "an endpoint is tcp://HOST:PORT or ipc://PATH");
}

}  // namespace

Command parse_command_line(int count, const char* const* arguments) {
  CLI::App app("Millrace answers continuous SPARQL queries over RDF streams, on a GPU or on CPU cores.", "millrace");
  app.set_version_flag("--version", "millrace " MILLRACE_VERSION);
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  app.footer("`millrace COMMAND --help` describes a command.");

  RunOptions run;
  bool max_ahead_given = false;
  add_run_options(*app.add_subcommand("run", "Run a continuous query over a stream"), run, max_ahead_given);
  ProduceOptions produce;
  add_produce_options(*app.add_subcommand("produce", "Send a recorded stream to a node"), produce);
  ConsumeCommand consume;
  CLI::App& consume_app = *app.add_subcommand("consume", "Print a node's results until they end");
  consume_app.add_option("ENDPOINT", consume.endpoint, "The --out endpoint of a node")->required()->type_name("");
  OptionGroup(consume_app, "Options").text("--out", "FILE", "Write here (default: standard output)", consume.out);
  ExplainCommand explain;
  CLI::App& explain_app = *app.add_subcommand("explain", "Show a query's windows, algebra, plan and KB partition");
  add_query_options(explain_app, explain.query);
  add_limits(explain_app, explain.resources);
  GenerateCommand generate;
  add_generate_options(*app.add_subcommand("generate", "Write a seeded sample stream and knowledge base"), generate);
  app.add_subcommand("doctor", "Show the version, the back ends, and whether a GPU is usable");

  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{std::string(version.what()) + '\n'};
  } catch (const CLI::CallForHelp&) {
    return PrintCommand{app.help()};
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + ' ';
    throw UsageError(error.what(), fmt::format("see `millrace {}--help`", command));
  }

  if (app.got_subcommand("run")) {
    complete_run_options(run, max_ahead_given);
    return run;
  }
  if (app.got_subcommand("produce")) {
    require_endpoint(produce.endpoint);
    return produce;
  }
  if (app.got_subcommand("consume")) {
    require_endpoint(consume.endpoint);
    return consume;
  }
  if (app.got_subcommand("explain")) return explain;
  if (app.got_subcommand("generate")) return generate;
  if (app.got_subcommand("doctor")) return DoctorCommand{};
  throw UsageError("a command is needed: run, produce, consume, explain, generate or doctor", "see `millrace --help`");
}

}  // namespace millrace
