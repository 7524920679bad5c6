// Gives events their expiries, as small numbers on one clock.
//
// Stepped windows tell the time in their common step. Any other window counts its events, which leave in the order in
// which they came; so do time windows of one shape together. The windows that cannot share the clock are not *kept*:
// they are read whole in every slide.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/exec/live_events.hpp"
#include "host/plan/bound_query.hpp"
#include "host/window/options.hpp"
#include "kernels/engine.hpp"

namespace millrace {

class SlideClock {
 public:
  SlideClock(const BoundQuery& query, const TimeOptions& options);

  [[nodiscard]] bool can_keep_a_window() const;

  // Starts from 0 at an evaluation, and keeps the largest windows that it can there.
  void restart(const LiveEvents& events, std::uint32_t evaluation, Timestamp time);

  // Whether it has run on so far that a restart would make its numbers much smaller.
  [[nodiscard]] bool is_far_gone() const;

  // Goes to an evaluation, and lists what its slide is given, each member for [0, expiry) or else for [0, 1).
  void advance(const LiveEvents& events, std::uint32_t evaluation, Timestamp time, LiveEvents::Members& members);

  // Events in the kept windows: all that have entered since the restart, and those that are there now.
  [[nodiscard]] std::uint64_t entered() const { return entered_; }
  [[nodiscard]] std::uint64_t live() const { return live_; }

  [[nodiscard]] const Slide& slide() const { return slide_; }

 private:
  [[nodiscard]] std::vector<bool> kept_with(std::size_t window) const;
  [[nodiscard]] std::uint64_t ticks_until(Timestamp time) const { return (time - start_) / *unit_; }
  void stamp(std::span<WindowBatch::Member> arrivals);

  const BoundQuery& query_;
  TimeOptions options_;
  std::optional<Duration> unit_;  // Where it tells the time.
  Timestamp start_{};
  std::vector<bool> kept_;  // By window.
  bool is_first_ = true;
  std::uint64_t entered_ = 0;
  std::uint64_t live_ = 0;
  Slide slide_;
};

}  // namespace millrace
