#include "host/node/pipeline.hpp"

#include <poll.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "host/node/lane.hpp"
#include "host/node/sequencer.hpp"
#include "kernels/interruption.hpp"

namespace millrace {
namespace {

// How often a thread looks at the silent sources while all threads have work.
constexpr Clock::duration glance_interval = std::chrono::milliseconds(1);

class Pipeline {
 public:
  Pipeline(std::span<const PipelineInput> inputs, Work& work, std::span<Stats> stats, Stop& stop)
      : work_(work),
        stats_(stats),
        stop_(stop),
        tick_interval_(work.tick_interval()),
        bell_(work.bell()),
        waits_in_source_(inputs.size() == 1 && !tick_interval_ && bell_ == nullptr) {
    for (const PipelineInput& input : inputs) lanes_.emplace_back(input, stats.size(), stop);
  }

  bool run() {
    std::vector<std::jthread> threads;
    guarded([&] {
      for (unsigned thread = 1; thread < stats_.size(); ++thread) {
        threads.emplace_back([this, thread, check = Interruption::current()] {
          guarded([&] {
            const Interruption inherited(check);
            work(thread);
          });
        });
      }
      work(0);
    });
    threads.clear();
    if (job_error_ || input_error_) std::rethrow_exception(job_error_ ? job_error_ : input_error_);
    return std::ranges::all_of(lanes_, &Lane::is_complete);
  }

 private:
  using Lock = Lane::Lock;
  using Lull = Work::Lull;

  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (const Sequencer::Abandoned&) {  // NOLINT(bugprone-empty-catch): the thread that failed says why.
    } catch (...) {
      const Lock lock(mutex_);
      if (!job_error_) job_error_ = std::current_exception();
      stop_.request();
      changed_.notify_all();
      interrupt_watch();
    }
  }

  template <class Action>
  void end_input_if_it_fails(const Action& action) {
    try {
      action();
    } catch (...) {
      input_error_ = std::current_exception();
      std::ranges::for_each(lanes_, &Lane::close);
    }
  }

  void work(unsigned thread) {
    Lock lock(mutex_);
    while (!job_error_) {
      const bool stopping = stop_.requested();
      if (!stopping && needs_watching() && Clock::now() >= next_glance_) watch(false, false, lock);
      if (stopping || input_error_) {
        work_.wind_down();
      } else if (work_.wants_halt()) {
        if (!job_error_) approach_halt(thread, lock);
        continue;
      }
      if (run_job(thread, Lull::none, lock) || deliver(thread) || read(thread, Lull::none, stopping, lock)) continue;
      if (running_jobs_ == 0 && std::ranges::none_of(lanes_, &Lane::is_in_transit)) {
        if (run_job(thread, Lull::standstill, lock) || read(thread, Lull::standstill, stopping, lock)) continue;
        const bool is_all_read = close_unneeded_lanes();
        if (is_all_read && run_job(thread, Lull::last_call, lock)) continue;
        if (is_all_read && !work_.waits_for_others()) break;
        work_.rest();
      }
      if (!job_error_) wait(thread, stopping, lock);  // The lock was given up for the glance.
    }
    changed_.notify_all();
    interrupt_watch();
  }

  // Returns whether all are closed now.
  bool close_unneeded_lanes() {
    for (std::size_t input = 0; input < lanes_.size(); ++input) {
      if (!work_.needs(input)) lanes_[input].dismiss();
    }
    return std::ranges::all_of(lanes_, &Lane::is_closed);
  }

  // The last thread to come to rest does it.
  void approach_halt(unsigned thread, Lock& lock) {
    if (deliver(thread)) return;
    if (running_jobs_ > 0 || std::ranges::any_of(lanes_, &Lane::is_in_transit)) {
      sleep(lock);
      return;
    }
    work_.halt();
    changed_.notify_all();
  }

  void sleep(Lock& lock) {
    ++sleepers_;
    changed_.wait(lock);
    --sleepers_;
  }

  bool run_job(unsigned thread, Lull lull, Lock& lock) {
    std::optional<StageTimer> timer(std::in_place, stats_[thread], Stage::aggregate);
    Job job = work_.next_job(lull);
    timer.reset();
    if (!job) return false;
    ++running_jobs_;
    call_for_help();
    lock.unlock();
    std::exchange(job, nullptr)(thread);
    lock.lock();
    --running_jobs_;
    return true;
  }

  bool deliver(unsigned thread) {
    const auto lane = std::ranges::find_if(lanes_, &Lane::can_deliver);
    if (lane == lanes_.end() || (running_jobs_ > 0 && work_.is_crowded())) return false;
    const StageTimer timer(stats_[thread], Stage::aggregate);
    end_input_if_it_fails([&] { lane->deliver(); });
    call_for_help();
    return true;
  }

  bool read(unsigned thread, Lull lull, bool stopping, Lock& lock) {
    ready_.clear();
    for (std::size_t input = 0; input < lanes_.size(); ++input) {
      if (lanes_[input].can_read()) ready_.push_back(input);
    }
    if (ready_.empty()) return false;
    const std::optional<std::size_t> input = stopping ? ready_[0] : work_.next_input(ready_, lull);
    if (input) read(thread, lanes_[*input], lock);
    return input.has_value();
  }

  void read(unsigned thread, Lane& lane, Lock& lock) {
    lane.read(thread, stats_[thread], lock, [this] { call_for_help(); });
    if (lane.is_paused()) interrupt_watch();  // It has one more source to watch.
  }

  // Where nothing else can happen meanwhile, a thread waits in the source itself. That saves the parsers from
  // starting a long statement again at every pause.
  void wait(unsigned thread, bool stopping, Lock& lock) {
    const auto silent =
        std::ranges::find_if(lanes_, [](const Lane& lane) { return lane.is_paused() && !lane.is_in_transit(); });
    if (silent != lanes_.end() && (stopping || waits_in_source_)) {
      read(thread, *silent, lock);
    } else if (needs_watching() && (!stopping || bell_ != nullptr)) {
      watch(true, stopping, lock);
    } else {
      sleep(lock);
    }
  }

  [[nodiscard]] bool needs_watching() const {
    return !waits_in_source_ && !watching_ && (bell_ != nullptr || std::ranges::any_of(lanes_, &Lane::is_paused));
  }

  void watch(bool may_wait, bool is_stop_known, Lock& lock) {
    std::vector<pollfd> watched;
    watched.reserve(lanes_.size() + 3);
    for (const Lane& lane : lanes_) watched.push_back({lane.is_paused() ? lane.descriptor() : -1, POLLIN, 0});
    watched.push_back({is_stop_known ? -1 : stop_.descriptor(), POLLIN, 0});
    watched.push_back({interruption_.descriptor(), POLLIN, 0});
    watched.push_back({bell_ != nullptr ? bell_->descriptor() : -1, POLLIN, 0});
    const auto until_tick = std::chrono::ceil<std::chrono::milliseconds>(next_tick_ - Clock::now()).count();
    const int most_ms = !may_wait ? 0 : tick_interval_ ? static_cast<int>(std::max<std::int64_t>(until_tick, 0)) : -1;
    watching_ = true;
    lock.unlock();
    const bool has_looked = poll(watched.data(), watched.size(), most_ms) >= 0;
    const Clock::time_point now = Clock::now();
    lock.lock();
    watching_ = false;
    if (interruption_.requested()) interruption_.withdraw();
    if (watched.back().revents != 0) bell_->hush();
    for (std::size_t input = 0; input < lanes_.size(); ++input) {
      if (watched[input].revents != 0 && lanes_[input].is_paused()) lanes_[input].resume();
    }
    next_glance_ = now + glance_interval;
    if (!has_looked || !tick_interval_ || now < next_tick_) return;
    next_tick_ = now + *tick_interval_;
    if (input_error_ || is_stop_known) return;
    end_input_if_it_fails([&] { work_.tick(now); });
  }

  void call_for_help() {
    if (sleepers_ > 0) {
      changed_.notify_one();
    } else {
      interrupt_watch();
    }
  }

  void interrupt_watch() {
    if (watching_ && !interruption_.requested()) interruption_.request();
  }

  Work& work_;
  std::span<Stats> stats_;
  Stop& stop_;
  std::optional<Clock::duration> tick_interval_;
  Bell* bell_;
  bool waits_in_source_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Lane> lanes_;
  std::vector<std::size_t> ready_;
  unsigned running_jobs_ = 0;
  unsigned sleepers_ = 0;
  bool watching_ = false;
  Stop interruption_;  // Of the thread that watches.
  Clock::time_point next_glance_;
  Clock::time_point next_tick_;
  std::exception_ptr input_error_;
  std::exception_ptr job_error_;
};

}  // namespace

bool run_pipeline(std::span<const PipelineInput> inputs, Work& work, std::span<Stats> stats, Stop& stop) {
  return Pipeline(inputs, work, stats, stop).run();
}

bool run_pipeline(ChunkSource& source, const ReadOptions& options, ChunkConsumer& consumer, std::span<Stats> stats,
                  Stop& stop) {
  const PipelineInput input{source, options, consumer};
  Work none;
  return run_pipeline({&input, 1}, none, stats, stop);
}

}  // namespace millrace
