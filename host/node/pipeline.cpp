#include "host/node/pipeline.hpp"

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "host/node/sequencer.hpp"
#include "io/text/byte_source.hpp"

namespace millrace {
namespace {

// After a stop, input that has already arrived is still read, but a busy sender cannot keep the node alive.
constexpr unsigned most_blocks_after_stop = 512;

class Pipeline {
 public:
  Pipeline(ChunkSource& source, const ReadOptions& options, ChunkConsumer& consumer, std::span<Stats> stats, Stop& stop)
      : source_(source), options_(options), consumer_(consumer), stats_(stats), stop_(stop) {}

  bool run() {
    std::vector<std::jthread> threads;
    guarded([&] {
      for (unsigned thread = 1; thread < stats_.size(); ++thread)
        threads.emplace_back([this, thread] { guarded([&] { work(thread); }); });
      work(0);
    });
    threads.clear();
    if (job_error_ || input_error_) std::rethrow_exception(job_error_ ? job_error_ : input_error_);
    return complete_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // What became of one turn at the source. Without a chunk or an error, the input is over.
  struct Arrival {
    std::shared_ptr<Chunk> chunk;
    std::optional<double> progress;
    std::exception_ptr error;
    bool is_end = false;
  };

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
    }
  }

  void work(unsigned thread) {
    Workbench bench(options_);
    for (Lock lock(mutex_); !job_error_;) {
      const bool idle = paused_ && taken_ == delivered_;
      const bool crowded = consumer_.is_crowded();
      if (ChunkConsumer::Job job = next_job(thread, idle || closed_ || crowded)) {
        ++running_jobs_;
        changed_.notify_one();
        lock.unlock();
        std::exchange(job, nullptr)(thread);
        lock.lock();
        --running_jobs_;
      } else if (closed_) {
        changed_.notify_all();
        return;
      } else if (arrivals_.contains(delivered_) && (!crowded || running_jobs_ == 0)) {
        deliver(thread);
      } else if (!taking_ && !exhausted_ && (idle || (!paused_ && taken_ - delivered_ < stats_.size() * 4))) {
        read(thread, bench, idle, lock);
      } else {
        changed_.wait(lock);
      }
    }
  }

  ChunkConsumer::Job next_job(unsigned thread, bool now) {
    const StageTimer timer(stats_[thread], Stage::aggregate);
    return consumer_.next_job(now);
  }

  void read(unsigned thread, Workbench& bench, bool may_wait, Lock& lock) {
    taking_ = true;
    lock.unlock();
    std::optional<StageTimer> timer;
    if (!may_wait) timer.emplace(stats_[thread], Stage::read);
    Arrival arrival;
    const ChunkSource::Taken taken = take(bench, may_wait, arrival);
    lock.lock();
    taking_ = false;
    paused_ = taken == ChunkSource::Taken::nothing_yet;
    if (paused_) {
      if (taken_ == delivered_) consumer_.input_paused();
      return;
    }
    const std::uint64_t number = taken_++;
    exhausted_ = taken == ChunkSource::Taken::end;
    if (!exhausted_) {
      changed_.notify_one();
      lock.unlock();
      timer.emplace(stats_[thread], Stage::read);
      try {
        arrival.chunk = source_.parse(bench);
      } catch (...) {
        arrival.error = std::current_exception();
      }
      timer.reset();
      lock.lock();
    }
    arrivals_.emplace(number, std::move(arrival));
  }

  ChunkSource::Taken take(Workbench& bench, bool may_wait, Arrival& arrival) {
    try {
      const bool stopping = stop_.requested();
      const bool is_file = source_.progress().has_value();  // What is left of a file is not lost.
      if (stopping && (is_file || blocks_after_stop_ == most_blocks_after_stop)) return ChunkSource::Taken::end;
      const ChunkSource::Taken taken = source_.take(bench, may_wait && !stopping);
      blocks_after_stop_ += stopping && taken == ChunkSource::Taken::block ? 1 : 0;
      arrival.is_end = taken == ChunkSource::Taken::end;
      arrival.progress = source_.progress();
      return stopping && may_wait && taken == ChunkSource::Taken::nothing_yet ? ChunkSource::Taken::end : taken;
    } catch (const Interrupted&) {
      return ChunkSource::Taken::nothing_yet;
    } catch (...) {
      arrival.error = std::current_exception();
      return ChunkSource::Taken::end;
    }
  }

  void deliver(unsigned thread) {
    const StageTimer timer(stats_[thread], Stage::aggregate);
    Arrival arrival = std::move(arrivals_.extract(delivered_++).mapped());
    closed_ = !arrival.chunk;
    try {
      if (arrival.error) std::rethrow_exception(arrival.error);
      if (arrival.chunk) consumer_.consume(std::move(arrival.chunk), arrival.progress);
      if (arrival.is_end) consumer_.input_ended();
      if (paused_ && taken_ == delivered_) consumer_.input_paused();
      complete_ = arrival.is_end;
    } catch (...) {
      input_error_ = std::current_exception();
      closed_ = true;
    }
    changed_.notify_one();
  }

  ChunkSource& source_;
  const ReadOptions& options_;
  ChunkConsumer& consumer_;
  std::span<Stats> stats_;
  Stop& stop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t taken_ = 0;
  std::uint64_t delivered_ = 0;
  std::map<std::uint64_t, Arrival> arrivals_;  // Parsed ahead of their turn.
  bool taking_ = false;                        // One thread is at the source, and has `blocks_after_stop_` to itself.
  bool paused_ = false;                        // The source had nothing when last asked.
  bool exhausted_ = false;
  bool closed_ = false;  // The consumer gets no more input.
  bool complete_ = false;
  unsigned blocks_after_stop_ = 0;
  unsigned running_jobs_ = 0;
  std::exception_ptr input_error_;
  std::exception_ptr job_error_;
};

}  // namespace

bool run_pipeline(ChunkSource& source, const ReadOptions& options, ChunkConsumer& consumer, std::span<Stats> stats,
                  Stop& stop) {
  return Pipeline(source, options, consumer, stats, stop).run();
}

}  // namespace millrace
