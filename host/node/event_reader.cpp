#include "host/node/event_reader.hpp"

#include <fmt/format.h>

#include "host/node/prepared_query.hpp"
#include "io/read/document_source.hpp"
#include "io/transport/zeromq.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_rejects_shown = 10;

std::string count_of_events(std::uint64_t count, std::string_view kind) {
  return fmt::format("{} {} {}", count, kind, count == 1 ? "event was" : "events were");
}

}  // namespace

ReadOptions read_options_for(const StreamOptions& stream, const algebra::Query& query, const TripleFilter& filter,
                             const Limits& limits) {
  return {.filter = &filter,
          .limits = limits,
          .keep_metadata = !query.windows.empty() && !query.windows.front().in_default_graph,
          .keep_text = !stream.rejects_path.empty(),
          .stop_at_fault = stream.stop_at_error.value_or(!is_endpoint(stream.source)),
          .time_property = spell_iri(stream.time_property, query),
          .metadata_graph = spell_iri(stream.metadata_graph, query),
          .time_unit = stream.time_unit};
}

EventReader::EventReader(const StreamOptions& stream, const ReadOptions& options, Budget& held, Log& log, Stats& stats)
    : source_name_(Document{stream.source}.name()),
      rejects_path_(stream.rejects_path),
      sort_(stream.sort),
      stop_at_fault_(options.stop_at_fault),
      held_(held),
      log_(log),
      stats_(stats),
      assembler_(source_name_, options, stream.sort, *this) {
  if (!rejects_path_.empty()) rejects_.emplace(rejects_path_);
}

void EventReader::consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) {
  if (!held_.try_take(chunk->bytes())) {
    throw LimitError(Place{source_name_},
                     fmt::format("the events that {} need {} of memory or more, and the limit is {}",
                                 sort_ ? "--sort must hold" : "are in open windows",
                                 describe_bytes(held_.used() + chunk->bytes()), describe_bytes(held_.limit())),
                     "raise the limit with --memory");
  }
  chunk->budget = &held_;
  assembler_.add(chunk);
  log_.progress({source_name_, progress, stats_.events, "events"});
}

void EventReader::reject(const Fault& fault, const Event& event) {
  if (stop_at_fault_) fault.raise();
  if (++stats_.rejected <= most_rejects_shown)
    log_.warn(Error(fault.place, "skipped an event: " + fault.message, fault.help));
  if (stats_.rejected == most_rejects_shown) log_.note("further bad events are counted, but not shown");
  record(fault, event);
}

void EventReader::set_aside_late(const Fault& fault, const Event& event) {
  if (++stats_.late == 1) log_.warn(Error(fault.place, fault.message, fault.help));
  record(fault, event);
}

void EventReader::record(const Fault& fault, const Event& event) {
  if (rejects_)
    rejects_->write(fmt::format("# {}: {}\n{}", to_string(fault.place), printable(fault.message), event.text()));
}

void EventReader::close() {
  log_.end_progress();
  const std::string where = rejects_ ? "see " + rejects_path_ : "--rejects FILE keeps such events";
  if (stats_.rejected > 0) log_.note(fmt::format("{} skipped; {}", count_of_events(stats_.rejected, "bad"), where));
  if (stats_.late > 0) log_.note(fmt::format("{} left out; {}", count_of_events(stats_.late, "late"), where));
  if (rejects_) rejects_->close();
}

}  // namespace millrace
