#include <fmt/format.h>

#include <filesystem>

#include "host/cli/commands.hpp"
#include "host/node/convert.hpp"
#include "host/node/file_guard.hpp"
#include "host/options/common_options.hpp"
#include "host/options/mapping_options.hpp"
#include "host/options/run_options.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

class ConvertCommand final : public Command {
 public:
  ConvertCommand()
      : Command("convert", "Write RDF, or mapped CSV and JSON, as N-Quads, N-Triples or Jelly",
                "Examples:\n"
                "  millrace convert stream.nq stream.jelly\n"
                "  millrace convert monday.trig tuesday.trig week.nq.zst\n"
                "  millrace convert readings.csv - --mapping readings.rq\n"
                "  millrace convert results.jelly -") {
    argument("FILE", "One or more inputs, and then the output; - is standard input or output", options_.inputs);
    OptionGroup syntaxes = group("Syntaxes");
    syntaxes.choice<RdfSyntax>("--from", "Default: by extension, or else by content", options_.from,
                               {{"nquads", RdfSyntax::nquads},
                                {"trig", RdfSyntax::trig},
                                {"ntriples", RdfSyntax::ntriples},
                                {"turtle", RdfSyntax::turtle},
                                {"rdfxml", RdfSyntax::rdfxml},
                                {"jelly", RdfSyntax::jelly},
                                {"jsonld", RdfSyntax::jsonld}});
    add_context_option(syntaxes, options_.events.contexts);
    syntaxes.choice<RdfSyntax>(
        "--to", "Default: by extension, and nquads for -", to_,
        {{"nquads", RdfSyntax::nquads}, {"ntriples", RdfSyntax::ntriples}, {"jelly", RdfSyntax::jelly}});
    syntaxes.flag("--shared-blank-nodes", "A blank node label means the same node in every input",
                  options_.shared_blank_nodes);
    syntaxes.flag("--force", "Replace the output if it is there", may_replace_);
    add_bare_options();
    add_mapping_file_option(*this, options_.events.mapping);
    add_mapping_options(*this, options_.events.mapping);
    add_jelly_options();
    OptionGroup limits = add_limits(*this, options_.resources);
    add_threads_option(limits, options_.resources);
  }

  void run(Log& log) override {
    if (options_.inputs.size() < 2) throw UsageError("convert needs an input and an output", "- is standard output");
    if (std::ranges::any_of(options_.inputs, [](const std::string& path) { return is_endpoint(path); }))
      throw UsageError("convert takes files and pipes", "`produce` and `consume` connect those to an endpoint");
    if (options_.jelly.prefixes > 0 && options_.jelly.prefixes < jelly::fewest_prefixes) {
      throw UsageError(
          fmt::format("--prefixes must be 0, or at least the {} that a quad may need", jelly::fewest_prefixes));
    }
    options_.output = options_.inputs.back();
    options_.inputs.pop_back();
    options_.to = to_ ? *to_ : syntax_of_output();
    check_bare_options();
    check_files_differ(options_.inputs, {options_.output});
    refuse_to_replace();
    Stop never;  // There is nothing to finish, so a signal ends the process.
    convert(options_, log, never);
  }

 private:
  void add_bare_options() {
    using namespace std::chrono_literals;
    OptionGroup reading = group("Making graphs of bare triples");
    add_event_end_option(reading, options_.events);
    reading.text("--time-property", "IRI", "What gives an event's time (default: prov:generatedAtTime)",
                 options_.events.time_property);
    reading.choice<Duration>("--time-unit", "Of timestamps that are numbers (default: ms)", options_.events.time_unit,
                             {{"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"ns", 1ns}});
  }

  void check_bare_options() const {
    const StreamOptions& events = options_.events;
    const bool makes_events = !events.event_end.empty() || events.mapping.is_given();
    check_needs_no_mapping(events.mapping);
    if (!makes_events && (!events.time_property.empty() || events.time_unit != StreamOptions().time_unit))
      throw UsageError("--time-property and --time-unit need --event-end here, or --mapping");
    if (makes_events && !options_.has_graphs())
      throw UsageError(fmt::format("{} makes graphs, and the output has only triples",
                                   events.event_end.empty() ? "--mapping" : "--event-end"),
                       "write N-Quads, or Jelly of quads or graphs");
  }

  void add_jelly_options() {
    using jelly::PhysicalType;
    jelly::StreamOptions& stream = options_.jelly;
    OptionGroup writing = group("Writing Jelly");
    writing.choice<PhysicalType>(
        "--physical-type", "Default: quads", stream.physical_type,
        {{"triples", PhysicalType::triples}, {"quads", PhysicalType::quads}, {"graphs", PhysicalType::graphs}});
    writing.count("--names", "Entries in the table of names (default: 4000)", stream.names, jelly::fewest_names,
                  jelly::most_entries);
    writing.count("--prefixes", "Entries in the table of prefixes (default: 150)", stream.prefixes, 0,
                  jelly::most_entries);
    writing.count("--datatypes", "Entries in the table of datatypes (default: 32)", stream.datatypes, 0,
                  jelly::most_entries);
    writing.count("--frame-size", "The most statements in a frame (default: 1024)", options_.frame_statements, 1);
    writing.flag("--grouped", "Make each input one frame, in a stream of graphs or datasets", stream.is_grouped);
  }

  // `convert *.nq` would take the last input for the output.
  void refuse_to_replace() const {
    std::error_code is_no_file;
    if (may_replace_ || options_.output == "-" || std::filesystem::file_size(options_.output, is_no_file) == 0 ||
        is_no_file)
      return;
    throw UsageError(fmt::format("the output {} is there already", options_.output),
                     "the last file is the output; --force replaces it");
  }

  [[nodiscard]] RdfSyntax syntax_of_output() const {
    if (options_.output == "-") return RdfSyntax::nquads;
    const std::optional<RdfSyntax> syntax = syntax_for_extension(extension_of(options_.output));
    if (syntax == RdfSyntax::nquads || syntax == RdfSyntax::ntriples || syntax == RdfSyntax::jelly) return *syntax;
    throw UsageError(fmt::format("the output {} does not end in .nq, .nt or .jelly", options_.output),
                     "those are the syntaxes that it writes; for another name, say which with --to");
  }

  ConvertOptions options_;
  std::optional<RdfSyntax> to_;
  bool may_replace_ = false;
};

}  // namespace

std::unique_ptr<Command> make_convert_command() { return std::make_unique<ConvertCommand>(); }

}  // namespace millrace
