// Admits events to their windows: keeps the stream's watermark, and turns away what is late or too far ahead.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "host/window/cutter.hpp"

namespace millrace {

struct AggregatorOptions {
  TimeOptions time;
  Duration lateness{0};
  std::optional<Duration> max_ahead;
  std::function<Timestamp()> clock = [] { return Timestamp(std::chrono::system_clock::now()); };
};

class Aggregator {
 public:
  struct Refusal {
    bool late = false;  // Otherwise it is too far ahead.
    std::string message;
    std::string help;
  };

  Aggregator(const algebra::WindowShape& shape, AggregatorOptions options);

  // Takes the event unless it refuses it. A heartbeat only moves the time.
  std::optional<Refusal> admit(Event& event);

  // Notes that an event at `time` is on its way.
  void expect(Timestamp time);

  Cutter& windows() { return *cutter_; }

 private:
  [[nodiscard]] bool too_far_ahead(Timestamp time) const;
  void advance(Timestamp time);

  AggregatorOptions options_;
  std::unique_ptr<Cutter> cutter_;
  std::optional<Timestamp> highest_;
  std::optional<Timestamp> before_highest_;
};

}  // namespace millrace
