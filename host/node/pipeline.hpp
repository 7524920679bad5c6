// Runs a source to its end on a fixed number of threads.
//
// No thread has a role. Each does the most urgent thing there is: a job if one is ready, else the next block of input.
// So the threads are balanced whatever the query, a block is parsed in the cache that fetched it, and input is read
// only as fast as results are taken, which bounds every queue.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "host/exec/stats.hpp"
#include "host/node/stop.hpp"
#include "io/read/chunk_source.hpp"

namespace millrace {

// The pipeline calls it from one thread at a time; the jobs that it returns run in parallel.
class ChunkConsumer {
 public:
  using Job = std::function<void(unsigned thread)>;

  virtual ~ChunkConsumer() = default;

  // In the order of the input. `progress` is the share of it that has been read, if that is known.
  virtual void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) = 0;

  // While this holds, it gets more input only once all its jobs are done.
  [[nodiscard]] virtual bool is_crowded() const { return false; }

  virtual void input_paused() {}
  virtual void input_ended() {}

  // Empty if there is none. With `now`, no more input is at hand, so nothing should wait for more.
  virtual Job next_job(bool /*now*/) { return {}; }
};

// Returns whether the input ended, as opposed to `stop` being requested. After bad input the jobs that were ready still
// run, and then its error is thrown. There is a thread for each of `stats`, the caller's among them.
bool run_pipeline(ChunkSource& source, const ReadOptions& options, ChunkConsumer& consumer, std::span<Stats> stats,
                  Stop& stop);

}  // namespace millrace
