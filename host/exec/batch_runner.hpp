// One thread's way from a batch of windows to the text of its results.
#pragma once

#include <functional>

#include "host/exec/adaptive_program.hpp"
#include "host/exec/backends.hpp"
#include "host/exec/batch_encoder.hpp"
#include "host/exec/result_builder.hpp"
#include "host/exec/stats.hpp"
#include "io/write/result_sink.hpp"

namespace millrace {

// What all threads of one query share.
struct Execution {
  const BoundQuery& query;
  std::vector<PatternCounts> kb_counts;
  bool optimize = true;
  Backends& backends;
  const ResultFormatter& formatter;
  std::uint64_t memory_bytes = 0;
};

class BatchRunner {
 public:
  BatchRunner(const Execution& execution, unsigned thread, Stats& stats);

  // Appends to `output`, and calls `spill` to empty it whenever it has grown large. A batch that does not fit in
  // memory is halved; a single evaluation that does not is a LimitError.
  void run(const WindowBatch& windows, Output& output, const std::function<void()>& spill);

 private:
  const Execution& execution_;
  unsigned thread_;
  Stats& stats_;
  BatchEncoder encoder_;
  AdaptiveProgram program_;
  ResultBuilder results_;
  Solutions solutions_;
};

}  // namespace millrace
