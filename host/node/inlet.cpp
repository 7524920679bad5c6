#include "host/node/inlet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "host/node/event_reader.hpp"
#include "io/state/state.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t largest_result = std::uint64_t{1} << 30U;

// The base of the stream's first reader, and the prefixes of all queries, of which that reader's go first.
algebra::Query names_for(const algebra::Query& reader, const Inlet::Queries& queries) {
  algebra::Query names;
  names.base = reader.base;
  for (const RunningQuery& other : std::views::reverse(queries))
    std::ranges::copy(other.query().prefixes, std::back_inserter(names.prefixes));
  std::ranges::copy(reader.prefixes, std::back_inserter(names.prefixes));
  return names;
}

// Only such windows need no time.
bool is_read_by_message(std::size_t input, const Wiring& wiring, const Inlet::Queries& queries) {
  for (const std::size_t reader : wiring.inputs[input].readers) {
    for (const algebra::WindowDeclaration& window : queries[reader].query().windows) {
      const auto comes_from_it = [&](const Wiring::Stream& stream) {
        return stream.is_input && stream.origin == input && window.reads(stream.name);
      };
      if (window.shape.form != algebra::WindowForm::message &&
          std::ranges::any_of(wiring.queries[reader].streams, comes_from_it))
        return false;
    }
  }
  return true;
}

}  // namespace

Inlet::Inlet(OfInput input, const Wiring& wiring, const Queries& queries, const RunOptions& run) {
  const auto& [stream, readers] = wiring.inputs[input.number];
  options_ = read_options_for(stream, names_for(queries[readers[0]].query(), queries), filter_, run.resources.limits);
  options_.keep_text = !run.rejects_path.empty();
  options_.arrival_time = run.arrival_time && !stream.is_results;
  options_.takes_plain_triples =
      !options_.has_bare_triples() && (options_.arrival_time || (is_endpoint(stream.source) && !stream.is_results &&
                                                                 is_read_by_message(input.number, wiring, queries)));
  if (stream.is_results) options_.limits.message_bytes = options_.limits.term_bytes = largest_result;
  options_.keep_metadata = options_.takes_plain_triples;
  if (options_.takes_plain_triples || options_.arrival_time)
    options_.clock = run.operators[readers[0]].options.windows.clock;
  scope_.name = stream.scope.value_or(input.number == 0 ? "" : fmt::format("i{}", input.number + 1));
  scope_.document = scope_.name + 's';
}

// Where its readers read nothing else it is their main scope, as it would be at the end of a pipe.
Inlet::Inlet(OfQuery query, const Wiring& wiring, const Queries& queries, const RunOptions& run)
    : options_{.filter = &filter_, .limits = run.resources.limits} {
  options_.keep_text = !run.rejects_path.empty() && run.idle;  // Only then can a result be late.
  const std::vector<std::size_t>& readers = wiring.queries[query.number].readers;
  if (std::ranges::any_of(readers, [&](std::size_t reader) { return wiring.queries[reader].streams.size() > 1; }))
    scope_.name = fmt::format("q{}", query.number + 1);
  scope_.name = run.operators[query.number].options.scope.value_or(scope_.name);
  serve(readers, queries);
}

void Inlet::serve(const std::vector<std::size_t>& readers, const Queries& queries) {
  for (const std::size_t reader : readers) {
    filter_.add(queries[reader].bound().stream_filter());
    options_.keep_metadata = options_.keep_metadata || queries[reader].bound().reads_metadata();
  }
}

void Inlet::keep(State& state, const std::string& record) const {
  state.keep(record, [this, &state](Archive& archive) {
    std::vector<TripleKind> kept(filter_.kinds().all().begin(), filter_.kinds().all().end());
    kept.resize(archive.count(kept.size()));
    TripleKinds kinds;
    for (TripleKind& kind : kept) {
      archive(kind.predicate, kind.object);
      kinds.add(kind);
    }
    for (const TripleKind& kind : filter_.kinds().all()) {
      if (kinds.covers(kind)) continue;
      throw IoError(Place{state.path()},
                    fmt::format("with this KB the query needs {}, which the events in this state lack",
                                kind.predicate.empty() ? "every triple" : kind.pattern()),
                    "nothing was changed; give it the schema that it had, or another --state");
    }
  });
}

}  // namespace millrace
