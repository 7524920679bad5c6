// Stepped time windows. Window k closes at origin + k * step; only those that hold an event are ever visited.
#include <algorithm>
#include <limits>
#include <map>

#include "host/window/cutter.hpp"
#include "kernels/values/date_time.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t ample_triples = 1U << 18U;  // Beyond this, a longer batch costs more memory than it saves time.

class TimeCutter final : public Cutter {
 public:
  // In whole nanoseconds, [open, close) is (open - 1, close - 1].
  TimeCutter(const algebra::WindowShape& shape, const TimeOptions& options)
      : far_(shape.far),
        near_(shape.near),
        step_(shape.step),
        origin_(options.origin.time_since_epoch() % step_),
        shift_(options.closed_left ? 1 : 0) {}

  [[nodiscard]] bool has_room_for(Timestamp time) const override {
    const std::int64_t first = first_closing_from(time + near_);
    return first >= closed_end_ || first == first_closing_from(time + far_);
  }

  void add(Event event) override {
    const Span span{first_closing_from(event.time + near_), first_closing_from(event.time + far_)};
    if (span.first == span.last) return;  // It falls between two windows.
    Held& held = held_.try_emplace(held_.end(), span)->second;
    held.triples += event.size;
    held_triples_ += event.size;
    held.events.push_back(std::move(event));
  }

  void advance(Timestamp watermark) override { closed_end_ = first_closing_from(watermark); }
  void finish() override { closed_end_ = std::numeric_limits<std::int64_t>::max(); }

  [[nodiscard]] bool has_closed_window() const override { return !held_.empty() && start() < closed_end_; }

  [[nodiscard]] bool has_full_batch(const BatchLimits& limits) const override {
    return has_closed_window() && held_triples_ > most_triples(limits);
  }

  WindowBatch take(const BatchLimits& limits) override {
    const std::int64_t begin = start();
    const std::int64_t end = end_of_batch(begin, limits);
    WindowBatch batch{.overlap = static_cast<std::uint64_t>((far_ - near_ + step_ - Duration(1)) / step_)};
    next_ = begin;
    carried_triples_ = 0;
    for (auto entry = held_.begin(); entry != held_.end() && entry->first.first < end;) {
      const auto& [span, held] = *entry;
      const std::int64_t first = std::max(span.first, begin);
      const std::int64_t last = std::min(span.last, end);
      for (next_ = std::max(next_, first); next_ < last; ++next_)
        batch.evaluations.push_back({Timestamp(origin_ + (step_ * next_))});
      const auto size = static_cast<std::uint32_t>(batch.evaluations.size());
      for (const Event& event : held.events)
        add_member(batch, event, size - static_cast<std::uint32_t>(last - first), size);
      if (span.last > end) {
        carried_triples_ += held.triples;
        ++entry;
      } else {
        held_triples_ -= held.triples;
        entry = held_.erase(entry);
      }
    }
    return batch;
  }

  [[nodiscard]] Open open() const override {
    Open open{.from = Timestamp::max(), .to = Timestamp::min()};
    std::int64_t covered = next_;
    for (const auto& [span, held] : held_) {
      open.windows += static_cast<std::uint64_t>(span.last - std::max(std::exchange(covered, span.last), span.first));
      open.events += held.events.size();
      for (const Event& event : held.events) {
        open.from = std::min(open.from, event.time);
        open.to = std::max(open.to, event.time);
      }
    }
    return open;
  }

 private:
  // The windows [first, last). Both ends grow with an event's time.
  struct Span {
    std::int64_t first;
    std::int64_t last;
    auto operator<=>(const Span&) const = default;
  };

  // The events that are in the same windows, in no order.
  struct Held {
    std::vector<Event> events;
    std::uint64_t triples = 0;
  };

  [[nodiscard]] std::int64_t start() const { return std::max(next_, held_.begin()->first.first); }

  // The first window whose closing time is not before `time`.
  [[nodiscard]] std::int64_t first_closing_from(Timestamp time) const {
    return floor_divide((time.time_since_epoch() + shift_ - origin_).count() - 1, step_.count()) + 1;
  }

  [[nodiscard]] std::uint64_t most_triples(const BatchLimits& limits) const {
    if (!limits.stretch) return limits.triples;
    return std::max({limits.triples, carried_triples_ * 2, std::min(carried_triples_ * 4, ample_triples)});
  }

  [[nodiscard]] std::int64_t end_of_batch(std::int64_t begin, const BatchLimits& limits) const {
    std::uint64_t triples = 0;
    std::int64_t room = limits.evaluations;
    std::int64_t covered = begin;
    std::int64_t end = closed_end_;
    for (auto entry = held_.begin(); entry != held_.end() && entry->first.first < end; ++entry) {
      const auto& [span, held] = *entry;
      triples += held.triples;
      if (triples > most_triples(limits)) return std::max(span.first, begin + 1);
      covered = std::max(covered, span.first);
      const std::int64_t added = std::min(span.last - covered, room);
      covered += added;
      room -= added;
      if (room == 0) end = std::min(end, covered);
    }
    return std::min(end, covered);
  }

  Duration far_;
  Duration near_;
  Duration step_;
  Duration origin_;
  Duration shift_;
  std::map<Span, Held> held_;
  std::uint64_t held_triples_ = 0;
  std::uint64_t carried_triples_ = 0;                                   // Of the held events that have been in a batch.
  std::int64_t next_ = std::numeric_limits<std::int64_t>::min();        // The first window that was not taken.
  std::int64_t closed_end_ = std::numeric_limits<std::int64_t>::min();  // The first that is not closed.
};

}  // namespace

std::unique_ptr<Cutter> make_time_cutter(const algebra::WindowShape& shape, const TimeOptions& options) {
  return std::make_unique<TimeCutter>(shape, options);
}

}  // namespace millrace
