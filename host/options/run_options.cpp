#include "host/options/run_options.hpp"

#include <fmt/format.h>

#include "host/mapping/mapped_sources.hpp"
#include "host/mapping/mapping.hpp"
#include "host/options/common_options.hpp"
#include "host/options/mapping_options.hpp"
#include "host/options/values.hpp"

namespace millrace {
namespace {

constexpr const char* ends_heading = "Input and output";
constexpr const char* time_heading = "Time";

Option::Reader add_to(RunArguments::NamedPlaces& places) {
  return [&places](const std::string& option, const std::string& text) {
    if (places.emplace_back(named_place(text)).second.empty())
      throw UsageError(option + " needs a file, - or an endpoint");
  };
}

// The one with no name goes last, since it is for the streams that the others leave.
Option::Reader add_mapping_to(RunArguments::NamedPlaces& mappings) {
  return [&mappings](const std::string& option, const std::string& text) {
    auto mapping = named_place(text);
    if (mapping.second.empty() || mapping.second == "-") throw UsageError(option + " needs a file");
    if (std::ranges::count(mappings, mapping.first, &RunArguments::NamedPlaces::value_type::first) > 0) {
      throw UsageError(mapping.first.empty() ? "only one --mapping may leave out its stream"
                                             : fmt::format("--mapping names {} twice", mapping.first));
    }
    const auto place = mapping.first.empty() ? mappings.end() : mappings.begin();
    mappings.insert(place, std::move(mapping));
  };
}

// The stream that a query reads by that name: the one with the name, or else the one with none.
StreamOptions& stream_named(const std::string& name, RunOptions& options) {
  StreamOptions* found = nullptr;
  for (const Operator& own : options.operators) {
    const std::string iri = spell_iri(name, own.query);
    if (std::ranges::none_of(own.query.windows, [&](const auto& window) { return window.reads(iri); })) continue;
    for (StreamOptions& stream : options.streams) {
      if (stream.iri.empty() && found == nullptr) found = &stream;
      for (const Operator& other : options.operators) {
        if (!stream.iri.empty() && spell_iri(stream.iri, other.query) == iri) return stream;
      }
    }
  }
  if (found == nullptr) throw UsageError(fmt::format("--mapping names {}, and no --stream supplies it", name));
  return *found;
}

template <class Target>
Option::Reader set_duration(Target& target) {
  return [&target](const std::string& option, const std::string& text) { target = duration_value(option, text); };
}

}  // namespace

void add_window_options(Command& command, SchedulerOptions& windows) {
  OptionGroup time = command.group(time_heading);
  time.choice<bool>("--window-closed", "Which end of a time window belongs to it (default: right)",
                    windows.time.closed_left, {{"right", false}, {"left", true}});
  time.value("--origin", "TIME", "A time at which a window closes (default: 1970-01-01T00:00:00Z)",
             [&windows](const std::string& option, const std::string& text) {
               windows.time.origin = time_value(option, text);
             });
  time.value("--lateness", "DURATION", "How long to wait for events that are out of order (default: 0)",
             set_duration(windows.lateness));
  time.flag("--report-empty", "Evaluate empty windows too, and write results that have no rows", windows.report_empty);
}

void add_operator_options(Command& command, OperatorOptions& own) {
  OptionGroup query = add_query_options(command, own.query);
  query.text("--event-id", "IRI", "Make an event of the results for each value of this property", own.event_id);
  query.count("--batch-triples", "The largest batch of windows (default: to suit the back end)", own.batch_triples, 1);
  query.choice<Incremental>(
      "--incremental", "Keep a window's rows from one evaluation to the next (default: auto, where that pays)",
      own.incremental,
      {{"auto", Incremental::automatic}, {"always", Incremental::always}, {"never", Incremental::never}});
  add_window_options(command, own.windows);
  add_service_options(command, own.query.services);
}

void add_event_end_option(OptionGroup& group, StreamOptions& stream) {
  group.value("--event-end", "timestamp|IRI",
              "For bare triples: an event ends at another timestamp, or with this predicate",
              [&stream](const std::string& option, const std::string& text) {
                if (text != "timestamp" && text.find(':') == std::string::npos && !text.starts_with('<'))
                  throw UsageError(
                      fmt::format("{} takes the word timestamp or the IRI of a predicate, not \"{}\"", option, text));
                stream.event_end = text;
              });
}

void add_stream_options(Command& command, StreamOptions& stream) {
  OptionGroup reading = add_event_options(command, stream);
  add_event_end_option(reading, stream);
  reading.count("--producers", "An endpoint ends once N producers have sent #end (default: never)", stream.producers,
                1);
  reading.flag("--shared-blank-nodes", "A blank node label means the same node in every message of a stream",
               stream.shared_blank_nodes);
  reading.value("--max-ahead", "DURATION|off", "Reject events this far ahead of the clock (default: 1d on an endpoint)",
                [&stream](const std::string& option, const std::string& text) {
                  stream.has_chosen_max_ahead = true;
                  stream.max_ahead = text == "off" ? std::nullopt : std::optional(duration_value(option, text));
                });
  add_mapping_options(command, stream.mapping);
}

void add_output_options(Command& command, OutputOptions& output) {
  OptionGroup ends = command.group(ends_heading);
  ends.choice<ResultFormat>("--format",
                            "Default: by extension; else trig or table on a terminal, nquads or jsonl off it",
                            output.format, stream_format_names());
  ends.count("--wait-for", "An endpoint holds results until N subscribers have joined", output.wait_for, 0);
}

void RunArguments::declare(Command& command, const std::string& name) {
  OptionGroup ends = command.group(ends_heading);
  ends.value("--stream", '[' + name + "=]SOURCE",
             "A file, -, or an endpoint: tcp://, ipc://, link://, kafka:// or mqtt://; repeatable", add_to(streams))
      .is_repeatable = true;
  ends.value("--out", '[' + name + "=]SINK", "A file, - (the default) or an endpoint; repeatable", add_to(outputs))
      .is_repeatable = true;
  add_output_options(command, defaults.output);
  ends.text("--kb-updates", "SOURCE", "Change the KB while running, by RDF Patch with times; a source as for --stream",
            kb_updates_);
  ends.text("--stats", "FILE", "Write counts and times here at exit, as JSON", options_.stats_path);
  ends.flag("--profile", "At exit, show each operator's rows and time", options_.profile);
  add_operator_options(command, defaults.own);
  command.group(mapping_heading)
      .value("--mapping", '[' + name + "=]FILE", "Make an event of each record, by this CONSTRUCT query; repeatable",
             add_mapping_to(defaults.mappings))
      .is_repeatable = true;
  add_stream_options(command, defaults.input);
  add_rejects_option(command, options_.rejects_path);

  OptionGroup time = command.group(time_heading);
  time.value("--idle", "DURATION", "After this much silence, an input's time moves with the clock (default: never)",
             set_duration(options_.idle));
  time.flag("--arrival-time", "Stamp events as they come; plain triples are events too", options_.arrival_time);
  time.flag("--no-kb-wait", "Do not hold results until live --kb-updates have reached their time",
            options_.ignores_silent_updates);
  time.flag("--heartbeats", "Write the passing of time to sinks where there are no results", options_.heartbeats);

  add_transport_options(command, options_.transport, options_.state);
  OptionGroup resources = add_limits(command, options_.resources);
  add_threads_option(resources, options_.resources);
}

void RunArguments::give_mappings(RunOptions& options) const {
  if (defaults.mappings.empty()) check_needs_no_mapping(defaults.input.mapping);
  for (const auto& [name, path] : defaults.mappings) {
    const StreamOptions* const named = name.empty() ? nullptr : &stream_named(name, options);
    MappingOptions mapping = defaults.input.mapping;
    mapping.path = path;
    mapping.text = text_of_mapping(mapping, options.resources.limits);
    bool is_taken = options.streams.empty();
    for (StreamOptions& stream : options.streams) {
      const bool is_left = !stream.mapping.is_given() && (options.streams.size() == 1 || may_be_records(stream.source));
      if (named != nullptr ? &stream != named : !is_left) continue;
      stream.mapping = mapping;
      if (options.streams.size() > 1) stream.event_end.clear();  // That is for the others.
      is_taken = true;
    }
    if (!is_taken)
      throw UsageError(fmt::format("no stream is left for --mapping {}", path), "write --mapping IRI=FILE");
  }
  // One source is read once, and so in one way.
  for (const StreamOptions& stream : options.streams) {
    if (std::ranges::find(options.streams, stream.source, &StreamOptions::source)->mapping.path != stream.mapping.path)
      throw UsageError(fmt::format("the streams from {} need the same --mapping", stream.source));
  }
}

RunOptions RunArguments::process_options() const {
  if (defaults.input.sort && options_.arrival_time)
    throw UsageError("--sort orders events by their timestamps, which --arrival-time ignores");
  if (options_.ignores_silent_updates && kb_updates_.empty()) throw UsageError("--no-kb-wait needs --kb-updates");
  if (!defaults.own.query.why.empty() && !kb_updates_.empty())
    throw UsageError("--why cannot follow --kb-updates", "give --kb the KB as it was at the time in question");
  check_keys(options_.transport.keys);
  RunOptions options = options_;
  options.kb_updates = defaults.input;
  options.kb_updates.read_from(kb_updates_);
  options.default_output = defaults.output;
  options.default_output.write_to("-");
  return options;
}

}  // namespace millrace
