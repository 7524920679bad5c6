#include "host/exec/adaptive_program.hpp"

#include <algorithm>

namespace millrace {
namespace {

constexpr std::uint64_t most_batches_between_samples = 1024;
constexpr std::uint32_t fewest_sampled_triples = 256;
constexpr std::uint32_t most_sampled_triples = 1U << 16U;

// The batch's first window, or as many as make a sample of some size.
std::uint32_t sample_size(const Batch& batch) {
  const std::uint32_t* const first = batch.triples.first();
  const std::uint32_t most = std::min(batch.triples.size, most_sampled_triples);
  std::uint32_t size = std::min(most, fewest_sampled_triples);
  const std::uint32_t end = batch.triples.last()[size - 1] + (batch.segment_bits > 0 ? 1U << batch.segment_bits : 0);
  while (size < most && first[size] < end) ++size;
  return size;
}

}  // namespace

const Program& AdaptiveProgram::for_batch(const Batch& batch) {
  if (batches_++ != next_sample_) return program_;
  next_sample_ += std::min(batches_ * 3, most_batches_between_samples);
  if (batch.triples.size > 0) {
    estimates_.window = count_patterns(batch.triples, sample_size(batch), query_.leaf_constants(), batch.terms.first);
  }
  program_ = lower(make_plan(query_, estimates_, optimize_), query_);
  return program_;
}

}  // namespace millrace
