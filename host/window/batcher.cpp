#include "host/window/batcher.hpp"

#include <algorithm>
#include <cassert>

namespace millrace::windowing {
namespace {

constexpr std::uint64_t ample_triples = 1U << 18U;  // Beyond this, a longer batch costs more memory than it saves time.
constexpr std::uint64_t ample_evaluations = 1U << 16U;

// What only a lead-in holds is evaluated for nothing, so it weighs more than what is merely read again.
constexpr std::uint64_t lead_in_weight = 4;

constexpr std::uint64_t least_carried_share = 3;  // Times what enters.

void add_member(WindowBatch& batch, const HeldEvent& event, std::size_t window, std::uint32_t first,
                std::uint32_t last) {
  const auto add = [&](const ChunkPtr& chunk, const Section* section, bool starts_event) {
    if (batch.chunks.empty() || batch.chunks.back() != chunk) batch.chunks.push_back(chunk);
    batch.members.push_back(
        {chunk.get(), section, first, last, event.time, static_cast<std::uint32_t>(window), starts_event});
  };
  add(event.lease.chunk(), event.section, true);
  for (const Piece& piece : event.lease.rest()) add(piece.chunk, piece.section, false);
  batch.overlap = std::max<std::uint64_t>(batch.overlap, last - first);
}

// No slide is void, so where all are to be slides the void evaluations go apart.
bool belongs_with(const Evaluation& last, const Evaluation& next, const BatchLimits& limits) {
  return next.time < limits.before && (limits.slides.choice != Incremental::always || next.is_void == last.is_void);
}

}  // namespace

const std::optional<Evaluation>& Batcher::next() {
  if (!next_) {
    next_ = timeline_.advance();
    forget();
  }
  return next_;
}

bool Batcher::has_full_batch(const BatchLimits& limits) {
  return next() && timeline_.held_triples() > stretched(limits).triples;
}

WindowBatch Batcher::take(const BatchLimits& limits) {
  next();
  assert(next_);
  const BatchLimits most = stretched(limits);
  const auto& windows = timeline_.windows();
  WindowBatch batch{.has_lead_in = lead_in_.has_value()};
  std::uint64_t triples = 0;
  contents_.clear();
  before_ = taken_;
  if (lead_in_) {
    batch.evaluations.push_back(*lead_in_);
    contents_ = taken_;
    for (std::size_t window = 0; window < windows.size(); ++window)
      triples += windows[window]->log().triples(taken_[window]);
  }
  for (bool is_first = true; next_; is_first = false, next_ = timeline_.advance()) {
    triples += entering_triples(batch.evaluations.empty());
    const bool is_full = triples > most.triples || batch.evaluations.size() >= most.evaluations;
    if (!is_first && (is_full || !belongs_with(batch.evaluations.back(), *next_, limits))) break;
    batch.evaluations.push_back(*next_);
    for (std::size_t window = 0; window < windows.size(); ++window)
      contents_.push_back(taken_[window] = windows[window]->content());
  }
  batch.method = method_for(batch, limits.slides);
  is_sliding_ = batch.method != WindowBatch::Method::afresh;
  if (is_sliding_) {
    for (const Range content : contents_) batch.sizes.push_back(content.end - content.begin);
  }
  add_members(batch);
  lead_in_.reset();
  if (timeline_.takes_differences() && !batch.evaluations.back().is_void) lead_in_ = batch.evaluations.back();
  forget();
  return batch;
}

BatchLimits Batcher::stretched(const BatchLimits& limits) const {
  if (!limits.stretch) return limits;
  std::uint64_t triples = 0;
  std::uint64_t events = 0;
  for (std::size_t number = 0; number < taken_.size(); ++number) {
    const Window& window = *timeline_.windows()[number];
    const Range taken = taken_[number];
    const Range carried{std::min(window.content().begin, taken.end), taken.end};
    triples += window.log().triples(carried);
    events += carried.end - carried.begin;
    if (lead_in_) triples += lead_in_weight * window.log().triples({taken.begin, carried.begin});
  }
  const std::uint64_t evaluations =
      limits.stretch_evaluations && timeline_.is_driven_by_events() ? std::min(events, ample_evaluations) : 0;
  return {std::max({limits.triples, triples * 2, std::min(triples * 4, ample_triples)}),
          std::max(limits.evaluations, static_cast<std::uint32_t>(evaluations))};
}

// What the next evaluation adds to the batch.
std::uint64_t Batcher::entering_triples(bool starts_batch) const {
  std::uint64_t triples = 0;
  for (std::size_t number = 0; number < taken_.size(); ++number) {
    const Window& window = *timeline_.windows()[number];
    const Range content = window.content();
    triples += window.log().triples({std::max(content.begin, starts_batch ? 0 : taken_[number].end), content.end});
  }
  return triples;
}

// Slides pay where most of a batch would be read again. It takes more to start them than to go on.
WindowBatch::Method Batcher::method_for(const WindowBatch& batch, const SlideLimits& limits) const {
  using enum WindowBatch::Method;
  if (limits.choice == Incremental::never || std::ranges::any_of(batch.evaluations, &Evaluation::is_void))
    return afresh;
  std::uint64_t carried = 0;
  std::uint64_t entering = 0;
  std::uint64_t events = 0;
  for (std::size_t number = 0; number < taken_.size(); ++number) {
    const EventLog& log = timeline_.windows()[number]->log();
    const std::uint64_t begin = contents_[number + (batch.has_lead_in ? taken_.size() : 0)].begin;
    carried += log.triples({begin, before_[number].end});
    entering += log.triples({std::max(begin, before_[number].end), taken_[number].end});
    events += taken_[number].end - taken_[number].begin;
  }
  const std::uint64_t margin = is_sliding_ ? 2 : 1;
  const std::uint64_t evaluations = batch.evaluations.size() - (batch.has_lead_in ? 1 : 0);
  const bool pays = carried * margin > entering * least_carried_share && evaluations <= limits.evaluations * margin;
  if (events > limits.events || (limits.choice == Incremental::automatic && !pays)) return afresh;
  return is_sliding_ ? more_slides : first_slides;
}

void Batcher::add_members(WindowBatch& batch) const {
  struct Cursor {
    std::uint64_t event = 0;  // The first that is not a member yet.
    std::uint32_t last = 0;   // The evaluation by which the one before it has left.
  };
  const std::size_t windows = taken_.size();
  const auto evaluations = static_cast<std::uint32_t>(batch.evaluations.size());
  std::vector<Cursor> cursors(windows);
  std::uint64_t events = 0;
  for (std::size_t window = 0; window < windows; ++window) {
    cursors[window].event =
        std::max(contents_[window].begin, batch.method == WindowBatch::Method::more_slides ? before_[window].end : 0);
    events += taken_[window].end - cursors[window].event;
  }
  batch.members.reserve(events);
  for (std::uint32_t first = 0; first < evaluations; ++first) {
    for (std::size_t window = 0; window < windows; ++window) {
      const EventLog& log = timeline_.windows()[window]->log();
      const Range content = contents_[(first * windows) + window];
      auto& [event, last] = cursors[window];
      for (event = std::max(event, content.begin); event < content.end; ++event) {
        while (last < evaluations && contents_[(last * windows) + window].begin <= event) ++last;
        add_member(batch, log[event], window, first, last);
      }
    }
  }
}

void Batcher::forget() {
  for (std::size_t number = 0; number < taken_.size(); ++number) {
    Window& window = *timeline_.windows()[number];
    window.forget_before(lead_in_ ? taken_[number].begin : window.content().begin);
  }
}

}  // namespace millrace::windowing
