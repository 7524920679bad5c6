#include "host/node/event_reader.hpp"

#include <fmt/format.h>

#include "io/transport/endpoint.hpp"

namespace millrace {

ReadOptions read_options_for(const StreamOptions& stream, const algebra::Query& names, const TripleFilter& filter,
                             const Limits& limits) {
  const EventEnd end = stream.event_end.empty()          ? EventEnd::graph
                       : stream.event_end == "timestamp" ? EventEnd::timestamp
                                                         : EventEnd::marker;
  return {.filter = &filter,
          .limits = limits,
          .stop_at_fault = stream.stop_at_error.value_or(!is_endpoint(stream.source)),
          .time_property = spell_iri(stream.time_property, names),
          .metadata_graph = spell_iri(stream.metadata_graph, names),
          .time_unit = stream.time_unit,
          .event_end = end,
          .marker = end == EventEnd::marker ? spell_iri(stream.event_end, names) : "",
          .contexts = stream.contexts,
          .shared_blank_nodes = stream.shared_blank_nodes};
}

EventReader::EventReader(std::string source_name, const ReadOptions& options, bool sort, const ReaderContext& context)
    : source_name_(std::move(source_name)),
      sort_(sort),
      stop_at_fault_(options.stop_at_fault),
      context_(context),
      assembler_(source_name_, options, sort, *this, [this](Chunk& chunk) { charge(chunk); }) {}

void EventReader::consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) {
  ++blocks_;
  assemble(std::move(chunk));
  context_.log.progress({source_name_, progress, context_.stats.events, "events"});
}

void EventReader::input_ended() {
  assembler_.finish();
  if (bookmark_ != nullptr) bookmark_->note_end();
}

void EventReader::follow(Bookmark& bookmark, ChunkSource& source, const Stop& stop) {
  bookmark_ = &bookmark;
  bookmark.attach(source, assembler_, [&stop] { return stop.requested(); });
}

void EventReader::expect_gap() {
  if (EventCutter* const cutter = assembler_.cutter()) cutter->expect_gap();
}

void EventReader::assemble(std::shared_ptr<Chunk> chunk) {
  charge(*chunk);
  assembler_.add(std::move(chunk));
}

void EventReader::charge(Chunk& chunk) const {
  Budget& held = context_.held;
  if (!held.try_take(chunk.bytes())) {
    throw LimitError(Place{source_name_},
                     fmt::format("the events that {} need {} of memory or more, and the limit is {}",
                                 sort_ ? "--sort must hold" : "are in open windows",
                                 describe_bytes(held.used() + chunk.bytes()), describe_bytes(held.limit())),
                     "raise the limit with --memory");
  }
  chunk.budget = &held;
}

void EventReader::reject(const Fault& fault, const Event& event) {
  if (stop_at_fault_ && !fault.is_of_crash) fault.raise();
  context_.rejects.add_bad(fault, event);
}

void EventReader::count(const Event& event) const {
  context_.stats.events += event.size > 0 ? 1 : 0;
  context_.stats.triples += event.size;
}

}  // namespace millrace
