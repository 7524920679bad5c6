// Stepped time windows. Window k closes at origin + k * step; only those that hold an event are ever visited.
#include <algorithm>
#include <deque>
#include <limits>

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
    Held held{first_closing_from(event.time + near_), first_closing_from(event.time + far_), std::move(event)};
    if (held.first == held.last) return;  // It falls between two windows.
    held_triples_ += held.event.size;
    if (held_.empty() || held_.back().event.time <= held.event.time) {
      held_.push_back(std::move(held));
      return;
    }
    const auto place =
        std::ranges::upper_bound(held_, held.event.time, {}, [](const Held& other) { return other.event.time; });
    held_.insert(place, std::move(held));
  }

  void advance(Timestamp watermark) override { closed_end_ = first_closing_from(watermark); }
  void finish() override { closed_end_ = std::numeric_limits<std::int64_t>::max(); }

  [[nodiscard]] bool has_closed_window() const override {
    return !held_.empty() && std::max(next_, held_.front().first) < closed_end_;
  }

  [[nodiscard]] bool has_full_batch(const BatchLimits& limits) const override {
    return has_closed_window() && held_triples_ > most_triples(limits);
  }

  WindowBatch take(const BatchLimits& limits) override {
    const std::int64_t start = std::max(next_, held_.front().first);
    const std::int64_t end = end_of_batch(start, limits);
    WindowBatch batch{.overlap = static_cast<std::uint64_t>((far_ - near_ + step_ - Duration(1)) / step_)};
    std::int64_t covered = start;
    for (const Held& held : held_) {
      if (held.first >= end) break;
      const std::int64_t first = std::max(held.first, start);
      const std::int64_t last = std::min(held.last, end);
      for (covered = std::max(covered, first); covered < last; ++covered)
        batch.evaluations.push_back({Timestamp(origin_ + (step_ * covered))});
      const auto size = static_cast<std::uint32_t>(batch.evaluations.size());
      add_member(batch, held.event, size - static_cast<std::uint32_t>(last - first), size);
    }
    next_ = covered;
    for (; !held_.empty() && held_.front().last <= next_; held_.pop_front()) held_triples_ -= held_.front().event.size;
    carried_triples_ = 0;
    for (auto held = held_.begin(); held != held_.end() && held->first < next_; ++held)
      carried_triples_ += held->event.size;
    return batch;
  }

  [[nodiscard]] Open open() const override {
    if (held_.empty()) return {};
    Open open{0, held_.size(), held_.front().event.time, held_.back().event.time};
    std::int64_t covered = next_;
    for (const Held& held : held_)
      open.windows += static_cast<std::uint64_t>(held.last - std::max(std::exchange(covered, held.last), held.first));
    return open;
  }

 private:
  // An event, and the windows [first, last) that hold it. Both grow with its time.
  struct Held {
    std::int64_t first;
    std::int64_t last;
    Event event;
  };

  // The first window whose closing time is not before `time`.
  [[nodiscard]] std::int64_t first_closing_from(Timestamp time) const {
    return floor_divide((time.time_since_epoch() + shift_ - origin_).count() - 1, step_.count()) + 1;
  }

  [[nodiscard]] std::uint64_t most_triples(const BatchLimits& limits) const {
    if (!limits.stretch) return limits.triples;
    return std::max({limits.triples, carried_triples_ * 2, std::min(carried_triples_ * 4, ample_triples)});
  }

  [[nodiscard]] std::int64_t end_of_batch(std::int64_t start, const BatchLimits& limits) const {
    std::uint64_t triples = 0;
    std::int64_t room = limits.evaluations;
    std::int64_t covered = start;
    for (const Held& held : held_) {
      triples += held.event.size;
      if (held.first >= closed_end_ || (triples > most_triples(limits) && held.first > start))
        return std::min(held.first, closed_end_);
      covered = std::max(covered, held.first);
      if (held.last - covered >= room) return std::min(covered + room, closed_end_);
      room -= held.last - covered;
      covered = held.last;
    }
    return std::min(covered, closed_end_);
  }

  Duration far_;
  Duration near_;
  Duration step_;
  Duration origin_;
  Duration shift_;
  std::deque<Held> held_;  // By time.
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
