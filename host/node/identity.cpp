#include "host/node/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <filesystem>

#include "host/mapping/mapping.hpp"
#include "host/query/parser.hpp"
#include "host/query/printer.hpp"
#include "host/window/scheduler.hpp"
#include "io/kafka/kafka.hpp"
#include "io/state/file_mark.hpp"
#include "io/state/state.hpp"
#include "io/text/byte_source.hpp"
#include "kb/snapshot_format.hpp"

namespace millrace {
namespace {

const std::string node_fact = "the node";

void add_fact(Facts& facts, const std::string& name, const std::string& of, std::string value) {
  if (!value.empty()) facts[of.empty() ? name : fmt::format("{} of {}", name, of)] = std::move(value);
}

std::string if_set(bool flag) { return flag ? "set" : ""; }
std::string nanoseconds_in(Duration duration) {
  return duration.count() == 0 ? "" : fmt::format("{}ns", duration.count());
}

// Both are read with the same base, and without prefixes, which the printer would use.
std::string meaning_of(const std::string& text, const Limits& limits) {
  algebra::Query query = parse_query(text, {}, "file:///", limits, {.keeps_template = true});
  query.prefixes.clear();
  return print(query);
}

void add_own_facts(const Operator& own, const std::string& of, const Limits& limits, Facts& facts) {
  const OperatorOptions& options = own.options;
  add_fact(facts, "the stream", of, without_folder(own.query.name));
  add_fact(facts, "the command", of, fmt::format("{}", fmt::join(options.command.words, " ")));
  add_fact(facts, "the input", of, options.command.gets_triples ? "ntriples" : "");
  add_fact(facts, "the scope of blank nodes", of, options.scope.value_or(""));
  add_fact(facts, "--entail", of,
           options.query.entailment == Entailment::none   ? ""
           : options.query.entailment == Entailment::rdfs ? "rdfs"
                                                          : "owl-rl");
  add_fact(facts, "--stream-schema", of, if_set(options.query.stream_schema));
  for (const algebra::Parameter& parameter : own.query.parameters) {
    if (algebra::name_in_placeholder(parameter.value).empty())
      add_fact(facts, "--param " + parameter.name, of, without_folder(parameter.value));
  }
  if (own.query.instances > 0)
    add_fact(facts, "the checksum of --instances", of,
             fmt::format("{:08x}/{}", own.query.instances_checksum, own.query.instances));
  add_fact(facts, "--event-id", of, options.event_id);
  add_fact(facts, "--report-empty", of, if_set(options.windows.report_empty));
  std::string rules;
  for (const std::string& path : options.query.rule_files) {
    if (!std::filesystem::is_regular_file(path)) continue;
    std::string text = read_text(path, limits.message_bytes, "--max-message");
    std::erase(text, '\r');
    rules += fmt::format("{:08x}", snapshot::checksum_of(text));
  }
  add_fact(facts, "the checksum of --rules", of, rules);
  for (std::size_t number = 0; const algebra::WindowDeclaration& window : own.query.windows) {
    std::string text = without_folder(window.stream);
    for (const std::string& stream : window.more_streams) text += ' ' + without_folder(stream);
    add_fact(facts, fmt::format("window {}", ++number), of, text + ' ' + print(window.shape));
  }
}

void add_mapping_facts(const MappingOptions& mapping, const std::string& of, Facts& facts) {
  constexpr std::array date_orders{"", "dmy", "mdy", "ymd"};
  constexpr std::array decimal_marks{"", "point", "comma"};
  const Limits limits{.nesting = Limits::highest_nesting};
  const records::Options& own = mapping.records;
  add_fact(facts, "the checksum of --mapping", of,
           fmt::format("{:08x}", snapshot::checksum_of(meaning_of(text_of_mapping(mapping, limits), limits))));
  add_fact(facts, "--time-field", of, mapping.time_field);
  add_fact(facts, "--time-zone", of, own.time_zone);
  add_fact(facts, "--date-order", of, date_orders.at(static_cast<std::size_t>(own.date_order)));
  add_fact(facts, "--decimal-mark", of, decimal_marks.at(static_cast<std::size_t>(own.decimal_mark)));
  add_fact(facts, "--separator", of, own.separator);
  add_fact(facts, "--columns", of, own.columns);
  add_fact(facts, "--encoding", of, own.encoding);
}

[[noreturn]] void refuse_state(const State& state, const std::string& difference) {
  throw IoError(Place{state.path()}, "this state is of another job: " + difference,
                "nothing was changed; give another --state, or remove this one to start from the beginning");
}

}  // namespace

std::string without_folder(const std::string& spelling) {
  return spelling.starts_with("<file:") ? '<' + spelling.substr(spelling.find_last_of('/') + 1) : spelling;
}

std::string kind_of_place(const std::string& address) {
  switch (transport_of(address)) {
    case Transport::file: return "a file or a pipe";
    case Transport::plain: return "a plain endpoint";
    case Transport::link: return "a link";
    case Transport::mqtt: return "an MQTT topic";
    case Transport::local: return "a stream of this process";
    case Transport::kafka: break;
  }
  return "the topic " + kafka::Address::of(address).topic;
}

void add_facts(const StreamOptions& input, const std::string& of, Facts& facts) {
  add_fact(facts, "the source", of, kind_of_place(input.source));
  add_fact(facts, "the scope of blank nodes", of, input.scope.value_or(""));
  add_fact(facts, "--sort", of, if_set(input.sort));
  add_fact(facts, "--time-property", of, input.time_property);
  add_fact(facts, "--metadata-graph", of, input.metadata_graph);
  add_fact(facts, "--event-end", of, input.event_end);
  add_fact(facts, "--time-unit", of,
           input.time_unit == std::chrono::milliseconds(1) ? "" : nanoseconds_in(input.time_unit));
  add_fact(facts, "--shared-blank-nodes", of, if_set(input.shared_blank_nodes));
  if (input.mapping.is_given()) add_mapping_facts(input.mapping, of, facts);
}

Facts facts_of(const RunOptions& options, const Wiring& wiring) {
  Facts facts{{"a count of queries, inputs and sinks",
               fmt::format("{}, {} and {}", options.operators.size(), wiring.inputs.size(), wiring.sinks.size())}};
  add_fact(facts, node_fact, {}, options.transport.name);
  add_fact(facts, "--arrival-time", {}, if_set(options.arrival_time));
  add_fact(facts, "--heartbeats", {}, if_set(options.heartbeats));
  add_fact(facts, "--rejects", {}, if_set(!options.rejects_path.empty()));
  if (!options.kb_updates.source.empty()) add_fact(facts, "--kb-updates", {}, kind_of_place(options.kb_updates.source));
  for (std::size_t number = 0; const Operator& own : options.operators) {
    const std::string of = fmt::format("query {}", ++number);
    const SchedulerOptions& windows = own.options.windows;
    add_own_facts(own, of, options.resources.limits, facts);
    add_fact(facts, "--window-closed", of, windows.time.closed_left ? "left" : "");
    add_fact(facts, "--origin", of, nanoseconds_in(windows.time.origin.time_since_epoch()));
    add_fact(facts, "--lateness", of, nanoseconds_in(windows.lateness));
    add_fact(facts, "workers", of, if_set(!own.options.workers.empty() && own.options.command.words.empty()));
  }
  for (std::size_t number = 0; const Wiring::Input& input : wiring.inputs) {
    const std::string of = fmt::format("input {}", ++number);
    add_facts(input.options, of, facts);
    add_fact(facts, "the queries", of, fmt::format("{}", fmt::join(input.readers, ", ")));
    if (!input.options.relay.empty()) add_fact(facts, "the relay", of, kind_of_place(input.options.relay));
  }
  for (std::size_t number = 0; const Wiring::Sink& sink : wiring.sinks) {
    const std::string of = fmt::format("sink {}", ++number);
    add_fact(facts, "the kind", of, kind_of_place(sink.options.sink));
    add_fact(facts, "the queries", of, fmt::format("{}", fmt::join(sink.queries, ", ")));
    add_fact(facts, "the readers", of, fmt::format("{}", fmt::join(sink.options.readers, ", ")));
    add_fact(
        facts, "the format", of,
        std::ranges::find(stream_format_names(), sink.options.format, &std::pair<std::string, ResultFormat>::second)
            ->first);
  }
  return facts;
}

void keep_facts(State& state, Facts facts) {
  state.keep("facts", [&state, facts = std::move(facts)](Archive& archive) {
    Facts stored = facts;
    archive(stored);
    Facts own = facts;
    for (const Facts& either : {Facts{{node_fact, {}}}, stored, own}) {
      for (const auto& [name, unused] : either) {
        if (stored[name] == own[name]) continue;
        const auto shown = [](const std::string& value) { return value.empty() ? "not set" : value; };
        refuse_state(state, fmt::format("{} was {}, and is now {}", name, shown(stored[name]), shown(own[name])));
      }
    }
  });
}

void keep_queries(State& state, const RunOptions& options) {
  state.keep("queries", [&](Archive& archive) {
    std::vector<std::string> texts;
    texts.reserve(options.operators.size());
    for (const Operator& own : options.operators) texts.push_back(own.query.text);
    archive(texts);
    for (std::size_t number = 0; number < texts.size(); ++number) {
      const algebra::Query& query = options.operators.at(number).query;
      const Limits& limits = options.resources.limits;
      if (texts[number] != query.text && meaning_of(texts[number], limits) != meaning_of(query.text, limits))
        refuse_state(state, fmt::format("it was made with another query than {}", query.source));
    }
  });
}

void keep_kb_files(State& state, const std::vector<std::string>& paths, Log& log) {
  std::vector<FileMark> marks;
  marks.reserve(paths.size());
  for (const std::string& path : paths) marks.push_back(FileMark::of(path).value_or(FileMark{}));
  state.keep("kb", [&state, &log, marks](Archive& archive) {
    std::vector<FileMark> stored = marks;
    archive(stored);
    if (stored.size() > marks.size())
      refuse_state(state, fmt::format("it read {} file{} of a KB, and now reads {}", stored.size(),
                                      stored.size() == 1 ? "" : "s", marks.size()));
    if (stored != marks)
      log.warn(Error(Place{state.path()},
                     "the KB has changed since this checkpoint, and the results before it stay as they are"));
  });
}

bool is_repeatable(const RunOptions& options, const Wiring& wiring) {
  const auto asks_others = [](const Operator& own) {
    return !own.options.query.services.allowed.empty() || !own.options.command.words.empty();
  };
  const auto has_several_writers = [](const Wiring::Input& input) {
    return transport_of(input.options.source) == Transport::link && input.options.producers != 1;
  };
  const bool has_live_updates =
      !options.kb_updates.source.empty() && !std::filesystem::is_regular_file(options.kb_updates.source);
  return !options.idle && !options.arrival_time && !options.heartbeats && !has_live_updates &&
         std::ranges::none_of(options.operators, asks_others) &&
         std::ranges::none_of(wiring.inputs, has_several_writers) &&
         std::ranges::none_of(wiring.sinks, [](const Wiring::Sink& sink) { return sink.queries.size() > 1; });
}

std::uint32_t fingerprint_of(const Operator& own) {
  const Limits limits{.nesting = Limits::highest_nesting};
  Facts facts;
  add_own_facts(own, {}, limits, facts);
  std::string text = meaning_of(own.query.text, limits);
  Archive::writing(text)(facts);
  return snapshot::checksum_of(text);
}

}  // namespace millrace
