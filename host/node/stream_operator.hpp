// One query's aggregator, engines and sequencer, as a consumer for the pipeline.
#pragma once

#include <deque>
#include <span>

#include "host/exec/batch_runner.hpp"
#include "host/node/event_reader.hpp"
#include "host/node/sequencer.hpp"
#include "host/window/aggregator.hpp"

namespace millrace {

class StreamOperator final : public EventReader {
 public:
  // Each thread counts in its own of `thread_stats`.
  StreamOperator(const RunOptions& options, const ReadOptions& read_options, const Execution& execution,
                 BatchLimits limits, Budget& held, std::function<void(const Output&)> write, Log& log, Stats& stats,
                 std::span<Stats> thread_stats);

  [[nodiscard]] bool is_crowded() const override { return held().used() > held().limit() / 2; }
  void input_paused() override;
  void input_ended() override;
  Job next_job(bool now) override;

  [[nodiscard]] Cutter::Open open_windows() { return aggregator_.windows().open(); }

 private:
  struct Worker {
    Worker(const Execution& execution, unsigned thread, Stats& counts)
        : stats(counts), runner(execution, thread, counts) {}
    Stats& stats;
    BatchRunner runner;
    Output output;
  };

  void accept(Event event) override;
  void run(Worker& worker, const WindowBatch& windows, std::uint64_t number, Clock::time_point closed);

  Aggregator aggregator_;
  BatchLimits limits_;
  Sequencer sequencer_;
  std::deque<Worker> workers_;
  std::uint64_t batches_ = 0;
  std::optional<Clock::time_point> closed_since_;  // Of the oldest window that is in no batch yet.
};

}  // namespace millrace
