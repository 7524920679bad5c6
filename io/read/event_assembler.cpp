#include "io/read/event_assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/state/archive.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_waiting_faults = 4096;

const Fault& fault_of(const Piece& piece) { return piece.chunk->faults[piece.section->fault]; }

bool names(const Piece& broken, std::string_view name) {
  const Fault& fault = fault_of(broken);
  return name == broken.chunk->spelling(fault.last_term) || name == broken.chunk->spelling(fault.first_term);
}

void append(std::optional<Event>& event, Piece piece, std::uint64_t message) {
  const std::uint32_t size = piece.section->graph_size;
  if (event) {
    event->rest.push_back(std::move(piece));
  } else {
    event = Event{.message = message, .first = std::move(piece)};
  }
  event->size += size;
}

// Empty if it has only broken statements.
std::string_view name_of(const Event& event) {
  if (event.first.section->fault == no_fault) return event.first.name();
  const auto good =
      std::ranges::find_if(event.rest, [](const Piece& piece) { return piece.section->fault == no_fault; });
  return good == event.rest.end() ? "" : good->name();
}

bool is_plain(const Event& event) {
  return event.first.section->is_plain ||
         std::ranges::any_of(event.rest, [](const Piece& piece) { return piece.section->is_plain; });
}

void merge(Event& event, Event&& more) {
  event.size += more.size;
  more.for_each_piece([&](const Piece& piece) { event.rest.push_back(piece); });
}

}  // namespace

EventAssembler::EventAssembler(std::string source, const ReadOptions& options, bool sort, EventHandler& handler,
                               std::function<void(Chunk&)> charge)
    : source_(std::move(source)), options_(options), sort_(sort), handler_(&handler), charge_(std::move(charge)) {
  if (options.has_bare_triples()) cutter_.emplace(source_, options);
}

void EventAssembler::add(const ChunkPtr& chunk) {
  std::size_t next = 0;
  read_clock();
  for (const Error& warning : chunk->warnings) handler_->warn(in_source(warning, source_));
  const auto add_until = [&](std::size_t end) {
    for (; next < end; ++next) {
      const Section& section = chunk->sections[next];
      const bool hides_rest = section.fault != no_fault && options_.stop_at_fault;  // The reader has stopped there.
      if (lines_before_ + section.line < first_line_ && !hides_rest) continue;
      if (cutter_) {
        cut(*cutter_, {chunk, &section, lines_before_});
      } else {
        add_section({chunk, &section, lines_before_});
      }
    }
  };
  for (const Chunk::Message& message : chunk->messages) {
    if (sort_) break;
    in_message_ = true;
    message_ = message.number;
    partition_ = message.partition;
    add_until(message.sections_end);
    if (!cutter_) finish();
  }
  add_until(chunk->sections.size());
  if (cutter_) take_ended(*cutter_);
  if (chunk->offset) passed_ = {*chunk->offset, lines_before_, std::max(first_line_, lines_before_ + chunk->lines + 1)};
  lines_before_ += chunk->lines;
}

void EventAssembler::cut(EventCutter& cutter, const Piece& piece) {
  const EventCutter::Start start = cutter.add(piece, message_, partition_);
  if (start == EventCutter::Start::none) return;
  cutter_spot_.reset();
  if (start == EventCutter::Start::clean && piece.chunk->offset)
    cutter_spot_ = {*piece.chunk->offset, piece.lines_before, piece.lines_before + piece.section->line};
}

void EventAssembler::take_ended(EventCutter& cutter) {
  const std::vector<BareEvent> ended = cutter.take_ended();
  if (ended.empty()) return;
  const std::shared_ptr<Chunk> chunk = chunk_of(ended, terms_);
  if (charge_) charge_(*chunk);
  for (std::size_t number = 0; number < ended.size(); ++number) {
    const BareEvent& bare = ended[number];
    const Section& section = chunk->sections[number];
    Event event{
        .size = section.graph_size, .message = bare.message, .partition = bare.partition, .first = {chunk, &section}};
    if (bare.fault) {
      if (options_.stop_at_fault && !bare.fault->is_of_crash) bare.fault->raise();
      handler_->reject(*bare.fault, event);
      continue;
    }
    event.time = options_.arrival_time ? arrival_time_ : bare.time.value_or(arrival_time_);
    if (bare.may_count_seconds && !options_.arrival_time) warn_of_seconds(event);
    if (sort_) {
      held_.push_back(std::move(event));
    } else {
      accept_alone(std::move(event));
    }
  }
}

void EventAssembler::accept_alone(Event event) {
  handler_->accept(std::move(event));
  handler_->message_ended();
}

std::optional<Event> EventAssembler::open_event() const {
  const Verdict verdict = open_ ? judge(*open_) : Verdict{};
  if (!open_ || in_any_order() || verdict.fault) return std::nullopt;
  Event event = *open_;
  event.time = verdict.stamp != nullptr ? verdict.stamp->parsed.time : assumed_time(event);
  return event;
}

std::optional<EventAssembler::Spot> EventAssembler::spot() const {
  if (sort_ || !passed_) return std::nullopt;
  if (cutter_ && cutter_->has_open_event()) return cutter_->is_giving_up() ? std::nullopt : cutter_spot_;
  if (!open_ && faults_.empty()) return passed_;
  const Piece& first = open_ ? open_->first : faults_.front();
  return Spot{*first.chunk->offset, first.lines_before, first.lines_before + first.section->line};
}

void EventAssembler::go_on_from(const Spot& spot) {
  passed_ = spot;
  lines_before_ = spot.lines_before;
  first_line_ = spot.line;
}

void EventAssembler::Spot::transfer(Archive& archive) { archive(offset, lines_before, line); }

void EventAssembler::transfer(Archive& archive) {
  archive(arrival_time_, stated_time_);
  if (cutter_) archive(*cutter_);
}

void EventAssembler::finish() {
  read_clock();
  if (cutter_) {
    cutter_->finish();
    take_ended(*cutter_);
    std::ranges::stable_sort(held_, {}, &Event::time);
    for (Event& event : std::exchange(held_, {})) accept_alone(std::move(event));
    return;
  }
  std::vector<Piece> none;
  place_faults(nullptr, none);
  close(open_);
  release_held();
}

void EventAssembler::end_open_event() {
  if (!open_ || in_any_order() || judge(*open_).fault) return;
  std::string name(name_of(*open_));
  finish();
  cut_short_ = std::move(name);
}

Timestamp EventAssembler::read_clock() {
  if (options_.clock) arrival_time_ = std::max(arrival_time_, options_.clock());
  return arrival_time_;
}

void EventAssembler::add_section(Piece piece) {
  std::vector<Piece> spoilers;
  if (piece.section->fault != no_fault) {
    if (options_.stop_at_fault) placed_fault({.message = message_}, piece).raise();
    if (faults_.size() == most_waiting_faults) place_faults(nullptr, spoilers);
    faults_.push_back(std::move(piece));
    return;
  }
  place_faults(&piece, spoilers);
  if (open_ && name_of(*open_) != piece.name()) close(open_);
  for (Piece& spoiler : spoilers) append(open_, std::move(spoiler), message_);
  const bool is_whole = piece.section->is_plain && !in_message_;
  append(open_, std::move(piece), message_);
  if (is_whole) close(open_);
}

// A broken statement spoils the event that it lies inside, or else a neighbour that it names. One whose name is lost
// spoils the neighbour whose graph it touches. Any other is rejected by itself, and harms no event.
void EventAssembler::place_faults(const Piece* next, std::vector<Piece>& for_next) {
  if (faults_.empty()) return;
  const std::string_view before = open_ ? name_of(*open_) : "";
  const bool inside = next != nullptr && next->name() == before;
  const bool touches_next =
      next != nullptr && !next->section->starts_with_metadata && (!next->section->is_plain || in_message_);
  const bool touches_open =
      open_ && !(touches_next && (open_->rest.empty() ? open_->first : open_->rest.back()).section->ends_with_metadata);
  std::optional<Event> alone;
  for (Piece& broken : std::exchange(faults_, {})) {
    const bool names_open = inside || (open_ && names(broken, before));
    const bool names_next = next != nullptr && names(broken, next->name());
    const bool lost = fault_of(broken).lost_its_name;
    if (names_open || (!names_next && lost && touches_open)) {
      append(open_, std::move(broken), message_);
    } else if (names_next || (lost && touches_next)) {
      for_next.push_back(std::move(broken));
    } else {
      append(alone, std::move(broken), message_);
    }
  }
  if (alone && next != nullptr) close(open_);
  close(alone);
}

void EventAssembler::close(std::optional<Event>& event) {
  if (!event) return;
  Event closed = std::move(*event);
  event.reset();
  if (in_any_order()) {
    hold(std::move(closed));
  } else if (stamp_or_reject(closed)) {
    accept_alone(std::move(closed));
  }
}

void EventAssembler::hold(Event event) {
  const std::string_view name = name_of(event);
  if (!name.empty()) {
    const auto [entry, is_new] = held_by_name_.try_emplace(name, held_.size());
    if (!is_new) {
      merge(held_[entry->second], std::move(event));
      return;
    }
  }
  held_.push_back(std::move(event));
}

void EventAssembler::release_held() {
  // Here a broken statement may be far from the event that it names.
  for (Event& event : held_) {
    if (!name_of(event).empty()) continue;
    bool merged = false;
    event.for_each_piece([&](const Piece& broken) {
      for (const TermId term : {fault_of(broken).last_term, fault_of(broken).first_term}) {
        const auto named = held_by_name_.find(broken.chunk->spelling(term));
        if (named == held_by_name_.end()) continue;
        held_[named->second].rest.push_back(broken);
        merged = event.rest.empty();
        break;
      }
    });
    if (merged) event.first.section = nullptr;
  }
  held_by_name_ = decltype(held_by_name_)();  // Clearing would visit every bucket that the largest message needed.
  std::vector<Event> events;
  for (Event& event : std::exchange(held_, {})) {
    if (event.first.section != nullptr && stamp_or_reject(event)) events.push_back(std::move(event));
  }
  if (events.size() > 1) std::ranges::stable_sort(events, {}, &Event::time);
  for (Event& event : events) {
    event.partition = partition_;
    handler_->accept(std::move(event));
    if (!in_message_) handler_->message_ended();
  }
  if (in_message_ && !events.empty()) handler_->message_ended();
}

bool EventAssembler::stamp_or_reject(Event& event) {
  const Verdict verdict = judge(event);
  if (verdict.fault) {
    if (options_.stop_at_fault) verdict.fault->raise();
    handler_->reject(*verdict.fault, event);
    return false;
  }
  if (verdict.stamp == nullptr) {
    event.time = assumed_time(event);
    return true;
  }
  stated_time_ = event.time = verdict.stamp->parsed.time;
  cut_short_.clear();
  if (looks_like_seconds(verdict.stamp->parsed, options_.time_unit)) warn_of_seconds(event);
  return true;
}

void EventAssembler::warn_of_seconds(const Event& event) {
  if (std::exchange(warned_of_seconds_, true)) return;
  handler_->warn(Error(event.place(source_),
                       fmt::format("read as milliseconds, this timestamp is {}", format_timestamp(event.time)),
                       "if the stream counts seconds, use --time-unit s"));
}

EventAssembler::Verdict EventAssembler::judge(const Event& event) const {
  Verdict verdict;
  Stamp::Source best = Stamp::Source::none;
  event.for_each_piece([&](const Piece& piece) {
    best = std::max(best, piece.section->stamp.source);
    if (!verdict.fault && piece.section->fault != no_fault) verdict.fault = placed_fault(event, piece);
  });
  const bool has_stamp = best != Stamp::Source::none;
  if (verdict.fault || (options_.arrival_time && (has_stamp || event.size > 0)) ||
      (options_.takes_plain_triples && is_plain(event)) || (!has_stamp && name_of(event) == cut_short_))
    return verdict;
  if (!has_stamp) verdict.fault = missing_timestamp(event);

  event.for_each_piece([&](const Piece& piece) {
    const Stamp& stamp = piece.section->stamp;
    if (verdict.fault || stamp.source != best) return;
    const auto place = [&] { return event.place(source_, piece, stamp.line, stamp.column); };
    if (stamp.parsed.outcome != ParsedTimestamp::Outcome::ok) {
      verdict.fault = bad_timestamp(place(), piece.chunk->spelling(stamp.literal), stamp.parsed.outcome);
    } else if (verdict.stamp != nullptr && verdict.stamp->parsed.time != stamp.parsed.time) {
      verdict.fault = Fault{place(),
                            fmt::format("the timestamp {} differs from {}, which the event {} has too",
                                        shortened(piece.chunk->spelling(stamp.literal)),
                                        format_timestamp(verdict.stamp->parsed.time), shortened(piece.name())),
                            "give each event a graph name of its own"};
    }
    verdict.stamp = &stamp;
  });
  return verdict;
}

// Plain triples that state no time join the stream at the time that it has, so that they make nothing late.
Timestamp EventAssembler::assumed_time(const Event& event) const {
  if (options_.arrival_time) return arrival_time_;
  std::optional<Timestamp> latest;
  event.for_each_piece([&](const Piece& piece) {
    const ParsedTimestamp& parsed = piece.section->stamp.parsed;
    if (parsed.outcome == ParsedTimestamp::Outcome::ok) latest = std::max(latest.value_or(parsed.time), parsed.time);
  });
  return latest.value_or(stated_time_.value_or(arrival_time_));
}

Fault EventAssembler::missing_timestamp(const Event& event) const {
  const std::string name = shortened(name_of(event));
  const std::string_view elsewhere =
      in_any_order()
          ? ""
          : "each event's statements must be adjacent: if they are not, as in a dump from a triple store, use --sort; ";
  return {event.place(source_),
          event.size == 0
              ? fmt::format(
                    "{} is described in the default graph, but is no event: it has no graph and no timestamp beside it",
                    name)
              : fmt::format("the graph {} has no timestamp{}", name, in_any_order() ? "" : " beside it"),
          fmt::format("{}the time is the graph's prov:generatedAtTime, or what --time-property names; "
                      "--arrival-time takes events and plain triples that have none{}",
                      elsewhere,
                      event.size == 0 ? "; for a stream of bare triples, --event-end says what ends an event" : "")};
}

Fault EventAssembler::placed_fault(const Event& event, const Piece& piece) const {
  Fault fault = fault_of(piece);
  const Place place = event.place(source_, piece, fault.place.line);
  fault.place.source = place.source;
  fault.place.line = place.line;
  return fault;
}

std::optional<Timestamp> EventAssembler::time_of_open_event() const {
  if (cutter_ && !sort_) return cutter_->time_reached();

  // Results must not depend on where a pipe pauses. So this is not for an event that may yet be skipped, nor for a
  // timestamp that a better one may yet replace.
  if (!open_ || in_any_order() || !options_.stop_at_fault) return std::nullopt;
  const Verdict verdict = judge(*open_);
  const auto best = options_.time_property.empty() ? Stamp::Source::generated_at_time : Stamp::Source::time_property;
  if (verdict.fault || verdict.stamp == nullptr || verdict.stamp->source != best) return std::nullopt;
  return verdict.stamp->parsed.time;
}

}  // namespace millrace
