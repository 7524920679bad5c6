#include "host/exec/batch_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace {

BatchRunner::BatchRunner(const Execution& execution, unsigned thread, Stats& stats)
    : execution_(execution),
      thread_(thread),
      stats_(stats),
      encoder_(execution.query),
      program_(execution.query, execution.kb_counts, execution.optimize),
      results_(execution.query, {execution.memory_bytes, execution.report_empty}) {}

void BatchRunner::run(const WindowBatch& windows, const std::function<void(const Result&)>& emit) {
  const auto count_and_emit = [&](const Result& result) {
    stats_.results += result.rows;
    if (result.rows > 0) execution_.observations.see_result();
    emit(result);
  };
  const auto evaluate = [&](std::uint32_t first, std::uint32_t end) {
    const bool has_lead_in = first > 0 && takes_difference(execution_.query.query());
    const std::uint32_t begin = has_lead_in ? first - 1 : first;
    std::optional<StageTimer> timer(std::in_place, stats_, Stage::encode);
    Batch batch = encoder_.encode(windows, begin, end);
    timer.emplace(stats_, Stage::execute);
    if (execution_.reasoner != nullptr)
      stats_.rows_processed += execution_.reasoner->close_windows(batch, encoder_.sources(), encoder_.terms(),
                                                                  execution_.reasoner->solver_of(thread_));
    batch.is_timed = execution_.is_profiled;
    const Program& program = program_.for_batch(batch);
    const Device device = execution_.backends.run(thread_, program, batch, solutions_);
    ++stats_.batches.at(static_cast<std::size_t>(device));
    stats_.evaluations += end - first;
    stats_.rows_processed += solutions_.rows_processed;
    timer.emplace(stats_, Stage::format);
    results_.build(batch, solutions_, std::span(windows.evaluations).subspan(begin), has_lead_in, count_and_emit);
    execution_.observations.see(batch);
    if (execution_.is_profiled || !execution_.observations.has_result())
      execution_.profile.add(program_.plan(), program, batch, solutions_);
  };

  const auto total = static_cast<std::uint32_t>(windows.evaluations.size());
  for (std::uint32_t begin = windows.has_lead_in ? 1 : 0, size = total; begin < total;) {
    size = std::min(size, total - begin);
    try {
      evaluate(begin, begin + size);
      begin += size;
    } catch (const OutOfMemory& failure) {
      if (size == 1) {
        throw LimitError(
            Place{execution_.query.query().source},
            fmt::format("the window at {} needs {} of memory or more, and the limit is {}",
                        format_timestamp(windows.evaluations[begin].time),
                        describe_bytes(std::max(failure.needed_bytes(), execution_.backends.budget_bytes())),
                        describe_bytes(execution_.backends.budget_bytes())),
            "raise the limit with --memory, or look in `millrace explain` for a join that shares no variable");
      }
      size = (size + 1) / 2;
      ++stats_.halvings;
    }
  }
}

}  // namespace millrace
