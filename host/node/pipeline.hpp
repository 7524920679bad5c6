// Runs any number of sources to their ends on a fixed number of threads.
//
// No thread has a role. Each does the most urgent thing there is: a job if one is ready, else the next block of input,
// else it watches the sources that are silent. So the threads are balanced whatever the queries, a block is parsed in
// the cache that fetched it, and input is read only as fast as results are taken, which bounds every queue.
//
// Consumers and the Work are called from one thread at a time. Jobs run in parallel.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "host/exec/stats.hpp"
#include "host/node/stop.hpp"
#include "io/read/chunk_source.hpp"
#include "io/state/bell.hpp"

namespace millrace {

class ChunkConsumer {
 public:
  virtual ~ChunkConsumer() = default;

  // In the order of the input. `progress` is the share of it that has been read, if that is known.
  virtual void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) = 0;

  // From the first call to the second, it has had all that has arrived.
  virtual void input_paused() {}
  virtual void input_resumed() {}

  virtual void input_ended() {}

  // Asked at the start, of one that may have been restored from a checkpoint.
  [[nodiscard]] virtual bool has_ended() const { return false; }
  [[nodiscard]] virtual std::uint64_t earlier_blocks() const { return 0; }
};

struct PipelineInput {
  ChunkSource& source;
  const ReadOptions& options;
  ChunkConsumer& consumer;
  DeviceReading* device = nullptr;
};

using Job = std::function<void(unsigned thread)>;

// What becomes of the consumers' input. As it stands: nothing.
class Work {
 public:
  enum class Lull : std::uint8_t {
    none,
    standstill,  // No job is running and no block is on its way, and both functions have just offered nothing.
    last_call,   // That again, and there will be no more input.
  };

  virtual ~Work() = default;

  // Empty if there is none.
  virtual Job next_job(Lull /*lull*/) { return {}; }

  // Which of `ready`, the inputs that can be read now, if any should be. There is at least one.
  virtual std::optional<std::size_t> next_input(std::span<const std::size_t> ready, Lull /*lull*/) { return ready[0]; }

  // Asked at a standstill. An input that is not needed counts as ended.
  [[nodiscard]] virtual bool needs(std::size_t /*input*/) const { return true; }

  // While this holds, consumers get more input only once all jobs are done.
  [[nodiscard]] virtual bool is_crowded() const { return false; }

  // If there is an interval, tick() is called about that often while an input is paused.
  [[nodiscard]] virtual std::optional<Clock::duration> tick_interval() const { return std::nullopt; }
  virtual void tick(Clock::time_point /*now*/) {}

  // If there is one, it rings when the answer to any of these questions may have changed.
  [[nodiscard]] virtual Bell* bell() const { return nullptr; }

  // Asked when there is no more input and no job: will another process yet make room for one, or bring one?
  [[nodiscard]] virtual bool waits_for_others() const { return false; }

  // No job is running, no block is on its way, and there is nothing to do until more comes.
  virtual void rest() {}

  // No more input will be read, because of a stop or an error.
  virtual void wind_down() {}

  // Once it holds, halt() is called as soon as no job runs and every block that was taken has been consumed.
  [[nodiscard]] virtual bool wants_halt() const { return false; }
  virtual void halt() {}
};

// Returns whether all inputs ended, as opposed to `stop` being requested. After bad input the jobs that were ready
// still run, and then its error is thrown. There is a thread for each of `stats`, the caller's among them.
bool run_pipeline(std::span<const PipelineInput> inputs, Work& work, std::span<Stats> stats, Stop& stop);

// For one input and no jobs.
bool run_pipeline(ChunkSource& source, const ReadOptions& options, ChunkConsumer& consumer, std::span<Stats> stats,
                  Stop& stop);

}  // namespace millrace
