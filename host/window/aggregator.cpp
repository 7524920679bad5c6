#include "host/window/aggregator.hpp"

#include <fmt/format.h>

#include "host/query/duration.hpp"

namespace millrace {

Aggregator::Aggregator(const algebra::WindowShape& shape, AggregatorOptions options)
    : options_(std::move(options)),
      cutter_(shape.form == algebra::WindowForm::triples ? make_triple_cutter(shape.count)
                                                         : make_time_cutter(shape, options_.time)) {}

std::optional<Aggregator::Refusal> Aggregator::admit(Event& event) {
  const Timestamp time = event.time;
  if (too_far_ahead(time)) {
    return Refusal{false, fmt::format("the time {} is too far ahead of this machine's clock", format_timestamp(time)),
                   "if that time is right, raise --max-ahead"};
  }
  if (event.size > 0 && highest_ && time < *highest_ - options_.lateness && !cutter_->has_room_for(time)) {
    const bool keepable = time + longest_duration >= *highest_;
    const bool after_jump = before_highest_ && time >= *before_highest_;
    std::string help =
        keepable ? fmt::format("--lateness {} would have kept it", format_duration(*highest_ - time)) : "";
    if (after_jump)
      help +=
          fmt::format("{}the stream's time jumped from {}", keepable ? "; " : "", format_timestamp(*before_highest_));
    return Refusal{true,
                   fmt::format("this event is late: its time is {}, and the stream has reached {}",
                               format_timestamp(time), format_timestamp(*highest_)),
                   std::move(help)};
  }
  advance(time);
  if (event.size > 0) cutter_->add(std::move(event));
  return std::nullopt;
}

void Aggregator::expect(Timestamp time) {
  if (!too_far_ahead(time)) advance(time);
}

bool Aggregator::too_far_ahead(Timestamp time) const {
  return options_.max_ahead && time > options_.clock() + *options_.max_ahead;
}

void Aggregator::advance(Timestamp time) {
  if (highest_ && time <= *highest_) return;
  before_highest_ = std::exchange(highest_, time);
  cutter_->advance(time - options_.lateness);
}

}  // namespace millrace
