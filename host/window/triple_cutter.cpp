// [RANGE TRIPLES n]: as many whole events as fit in n triples. A larger event has a window to itself.
#include <deque>
#include <map>

#include "host/window/cutter.hpp"

namespace millrace {
namespace {

class TripleCutter final : public Cutter {
 public:
  explicit TripleCutter(std::uint64_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool has_room_for(Timestamp /*time*/) const override { return false; }

  // Which window an event is in depends on all those before it, so it waits here for the watermark.
  void add(Event event) override {
    if (event.time <= watermark_) {
      append(std::move(event));
    } else {
      early_.emplace(event.time, std::move(event));
    }
  }

  void advance(Timestamp watermark) override {
    watermark_ = watermark;
    while (!early_.empty() && early_.begin()->first <= watermark)
      append(std::move(early_.extract(early_.begin()).mapped()));
  }

  void finish() override {
    advance(Timestamp::max());
    close();
  }

  [[nodiscard]] bool has_closed_window() const override { return !closed_.empty(); }
  [[nodiscard]] bool has_full_batch(const BatchLimits& limits) const override {
    return !closed_.empty() && held_triples_ >= limits.triples;
  }

  WindowBatch take(const BatchLimits& limits) override {
    WindowBatch batch;
    for (std::uint64_t triples = 0; !closed_.empty() && batch.evaluations.size() < limits.evaluations;
         closed_.pop_front()) {
      const Window& window = closed_.front();
      triples += window.triples;
      if (triples > limits.triples && !batch.evaluations.empty()) break;
      const auto number = static_cast<std::uint32_t>(batch.evaluations.size());
      batch.evaluations.push_back(window.evaluation);
      for (std::uint64_t i = 0; i < window.events; ++i, events_.pop_front())
        add_member(batch, events_.front(), number, number + 1);
      held_triples_ -= window.triples;
    }
    return batch;
  }

  [[nodiscard]] Open open() const override {
    if (events_.empty() && early_.empty()) return {};
    return {1, events_.size() + early_.size(), events_.empty() ? early_.begin()->first : events_.front().time,
            early_.empty() ? events_.back().time : early_.rbegin()->first};
  }

 private:
  struct Window {
    Evaluation evaluation;
    std::uint64_t events = 0;
    std::uint64_t triples = 0;
  };

  void append(Event event) {
    if (open_.triples + event.size > capacity_) close();
    open_ = {{event.time}, open_.events + 1, open_.triples + event.size};
    held_triples_ += event.size;
    events_.push_back(std::move(event));
    if (open_.triples >= capacity_) close();
  }

  void close() {
    if (open_.events == 0) return;
    if (open_.evaluation.time == previous_.time) open_.evaluation.repeat = previous_.repeat + 1;
    previous_ = open_.evaluation;
    closed_.push_back(std::exchange(open_, {}));
  }

  std::uint64_t capacity_;
  Timestamp watermark_ = Timestamp::min();
  std::multimap<Timestamp, Event> early_;
  std::deque<Event> events_;  // Of the closed windows, then of the open one.
  std::deque<Window> closed_;
  Window open_;
  Evaluation previous_{Timestamp::min()};
  std::uint64_t held_triples_ = 0;
};

}  // namespace

std::unique_ptr<Cutter> make_triple_cutter(std::uint64_t triples) { return std::make_unique<TripleCutter>(triples); }

}  // namespace millrace
