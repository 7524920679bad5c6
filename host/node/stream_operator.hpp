// One query's scheduler, engines and sequencer: from its events to the jobs that hand on its results.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "host/exec/slide_runner.hpp"
#include "host/node/changing_kb.hpp"
#include "host/node/dealt_batches.hpp"
#include "host/node/feed_builder.hpp"
#include "host/node/outlet.hpp"
#include "host/node/pipeline.hpp"
#include "host/node/sequencer.hpp"
#include "host/node/turns.hpp"
#include "host/node/watcher.hpp"
#include "host/window/scheduler.hpp"

namespace millrace {

// A sink, and a query's place in it.
struct Target {
  Outlet* outlet = nullptr;
  std::size_t seat = 0;
  const ResultFormatter* formatter = nullptr;
  bool is_nquads = false;
};

// Where a query's results go: to sinks, to other queries, or both.
struct Destinations {
  std::vector<Target> targets;
  std::optional<Feed> feed;

  template <class Test>
  [[nodiscard]] bool has_outlet(const Test& test) const {
    return std::ranges::any_of(targets, test, &Target::outlet);
  }
};

// A CPU batch stays in one core's cache; a GPU batch has work for all of the device's threads.
inline constexpr BatchLimits cpu_batches{
    .triples = 6144, .evaluations = 1024, .stretch = true, .stretch_evaluations = true};
inline constexpr BatchLimits gpu_batches{
    .triples = 1U << 18U, .evaluations = 1U << 16U, .stretch = true, .stretch_evaluations = true};

// How large the pieces of work are.
struct Pace {
  unsigned threads = 1;
  unsigned engines = 1;  // The most jobs at once.
  BatchLimits batch;
  Incremental incremental = Incremental::automatic;
  std::uint64_t backlog_bytes = 0;  // By how much a stream may run ahead of those with which it is merged.
};

// Only its jobs run in parallel.
class StreamOperator {
 public:
  // `changes` is null if the KB has no updates. Its renew() must bring `execution` up to date. `dealt` is null unless
  // workers or a command evaluate its windows.
  StreamOperator(const Execution& execution, ChangingKb* changes, DealtBatches* dealt, const SchedulerOptions& options,
                 const std::vector<StreamRules>& rules, Destinations destinations, const Pace& pace);

  Scheduler& windows() { return scheduler_; }
  [[nodiscard]] const Scheduler& windows() const { return scheduler_; }
  [[nodiscard]] const algebra::Query& query() const { return query_; }
  [[nodiscard]] Observations& observations() const { return observations_; }
  [[nodiscard]] const Destinations& destinations() const { return destinations_; }

  // Empty if there is none. With `now` a batch does not wait to be full. The job reports `standing`, with the
  // watermark and the end filled in.
  Job next_job(bool now, Standing standing);

  // Only what finishes a batch that has been dealt.
  Job next_job_with_workers();

  // Whether results are to come without more input.
  [[nodiscard]] bool is_busy() const { return running_jobs_ > 0 || scheduler_.has_closed_window() || awaits_workers(); }
  [[nodiscard]] bool is_dealt() const { return dealt_ != nullptr; }
  [[nodiscard]] bool awaits_workers() const { return dealt_ != nullptr && !dealt_->empty(); }
  [[nodiscard]] bool awaits_command() const { return awaits_workers() && dealt_->is_local(); }
  [[nodiscard]] bool is_finished() const { return reported_.is_finished && !awaits_workers(); }

  // Whether its engines or its workers can take another batch, and whether one waits for them.
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool has_full_batch() const { return scheduler_.has_full_batch(pace_.batch); }

  // Whether its next evaluation must wait to hear of the KB's updates.
  [[nodiscard]] bool awaits_updates() const;

  // Whether an update keeps it from taking a batch that is full.
  [[nodiscard]] bool is_held_up() const;

  // What its jobs have made for the queries that read it since the last call, in order.
  std::vector<Delivery> take_feed();

  // As of its last job.
  [[nodiscard]] RunStatus::Query status() const { return {evaluations_, results_, reported_.watermark}; }

  // Of all threads. No job may be running.
  [[nodiscard]] Stats stats() const;

  // No job may be running, and the feed must have been taken.
  void transfer(Archive& archive);

 private:
  struct Worker {
    Stats stats;
    std::optional<BatchRunner> runner;
    std::optional<FeedBuilder> feed;
    Delivery delivery;
  };

  struct Task {
    std::uint64_t number = 0;
    WindowBatch windows;
    Standing standing;
    Clock::time_point closed;
    Turns::Ticket turn;                 // Alone if it has slides, or is the first that has none.
    bool renews_kb = false;             // It runs alone, and has one evaluation beside its lead-in.
    std::optional<std::string> answer;  // A worker's.
  };

  [[nodiscard]] bool results_may_wait() const;
  [[nodiscard]] bool is_news(const Standing& standing) const;
  [[nodiscard]] bool waits_for_more(bool now, BatchLimits limits);
  bool take_batch(bool now, Task& task);
  Job job_for(Task task);
  void make_runners();
  void run_after_update(Worker& worker, const WindowBatch& windows, const SlideRunner::Emit& emit);
  void run(Worker& worker, const Task& task);
  void evaluate(Worker& worker, const Task& task);
  void run_batch(Worker& worker, const Task& task, const SlideRunner::Emit& emit);
  void fit_batches(std::uint64_t evaluations, std::uint64_t bytes);
  void hand_on(Delivery& delivery);

  const Execution& execution_;
  ChangingKb* changes_;
  DealtBatches* dealt_;
  const algebra::Query& query_;
  Observations& observations_;
  Scheduler scheduler_;
  Destinations destinations_;
  Pace pace_;
  TimeOptions time_;
  Sequencer sequencer_;
  std::deque<Worker> workers_;
  std::optional<SlideRunner> slides_;
  Turns turns_;
  bool is_sliding_ = false;
  bool is_at_update_ = false;  // Its jobs must end before the KB is renewed, or before the next can begin.
  std::uint64_t tasks_ = 0;
  Standing reported_;
  std::optional<Clock::time_point> closed_since_;  // Of the oldest window that is in no batch yet.
  std::atomic<unsigned> running_jobs_ = 0;
  std::atomic<std::uint32_t> most_evaluations_;
  std::atomic<std::uint64_t> evaluations_ = 0;
  std::atomic<std::uint64_t> results_ = 0;
  std::mutex feed_mutex_;
  std::vector<Delivery> feed_;
};

}  // namespace millrace
