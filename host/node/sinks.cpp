#include "host/node/sinks.hpp"

#include <fmt/format.h>

#include "host/node/identity.hpp"
#include "io/dscep/messages.hpp"
#include "io/write/event_separator.hpp"

namespace millrace {
namespace {

std::string record_of_sink(std::size_t number, std::string_view part) {
  return fmt::format("sink {}{}", number + 1, part);
}

}  // namespace

Sinks::Sinks(Wiring& wiring, std::vector<Operator>& operators) : wiring_(wiring), sinks_(wiring.sinks.size()) {
  for (Wiring::Sink& sink : wiring.sinks) {
    std::vector<Operator*> writers;
    writers.reserve(sink.queries.size());
    for (const std::size_t query : sink.queries) writers.push_back(&operators[query]);
    sink.options.format = formats_.emplace_back(fit_format(sink.options, writers)).format;
  }
}

void Sinks::listen(Connections& connections, State* state) {
  for (std::size_t number = 0; number < sinks_.size(); ++number) {
    const OutputOptions& output = wiring_.sinks[number].options;
    if (!is_endpoint(output.sink)) continue;
    const bool is_dscep = output.format == ResultFormat::dscep || output.format == ResultFormat::dscep_triples;
    Endpoint endpoint =
        connections.endpoint(output.sink, false, state != nullptr ? record_of_sink(number, " peers") : "");
    if (!output.readers.empty()) endpoint.subject = without_folder(output.iri);
    sinks_[number] = make_message_sink(
        connections.open_sender(endpoint,
                                {output.wait_for, output.readers, std::string(is_dscep ? dscep::empty_message : "")}),
        formats_[number].formatters[0]->message_header(), state, record_of_sink(number, " header"));
  }
}

// Other nodes get the watermark itself, so they need no heartbeats.
std::vector<std::vector<Target>> Sinks::make_outlets(bool heartbeats, State* state, Budget& held, Log& log) {
  std::vector<std::vector<Target>> targets(wiring_.queries.size());
  for (std::size_t number = 0; number < sinks_.size(); ++number) {
    const auto& [output, writers] = wiring_.sinks[number];
    const SinkFormat& format = formats_[number];
    std::unique_ptr<ResultSink> sink = std::move(sinks_[number]);
    if (!sink)
      sink = make_file_sink(output.sink, format.formatters[0]->header(), state, record_of_sink(number, " file"));
    if (format.may_repeat_names)
      sink = separate_events(std::move(sink), format.format, state, record_of_sink(number, " last event"));
    const Outlet::Options rules{writers.size(),
                                heartbeats && output.readers.empty() ? format.formatters[0].get() : nullptr,
                                output.is_terminal};
    Outlet& outlet = outlets_.emplace_back(std::move(sink), rules, held, log);
    if (state != nullptr) state->keep(record_of_sink(number, ""), [&outlet](Archive& archive) { archive(outlet); });
    for (std::size_t seat = 0; seat < writers.size(); ++seat)
      targets[writers[seat]].push_back(
          {&outlet, seat, format.formatters[seat].get(), format.format == ResultFormat::nquads});
  }
  return targets;
}

void Sinks::open() { std::ranges::for_each(outlets_, &Outlet::open); }

}  // namespace millrace
