#include "host/exec/backends.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/no_room_for_kb.hpp"

namespace millrace {

BackendChoice usable_choice(BackendChoice wanted) {
  if (wanted == BackendChoice::cpu) return wanted;
  const std::string obstacle = survey_gpus(wanted == BackendChoice::gpu).obstacle;
  if (obstacle.empty()) return wanted;
  if (wanted == BackendChoice::gpu)
    throw DeviceError("no GPU is usable: " + obstacle, "see `millrace doctor`, or use --backend cpu");
  return BackendChoice::cpu;
}

Backends::Backends(const Partition& partition, BackendChoice choice, std::uint64_t budget_bytes, unsigned threads,
                   std::function<void(const std::string&)> tell)
    : partition_(partition), choice_(choice), budget_bytes_(budget_bytes), tell_(std::move(tell)) {
  cpu_.engines.resize(threads);
  gpu_.engines.resize(threads);
  cpu_.backend = make_cpu_backend(partition, budget_bytes);
  if (choice == BackendChoice::gpu) has_gpu();
}

// With `auto`, a stream that never has a large batch never pays for starting the GPU.
bool Backends::has_gpu() {
  std::call_once(gpu_started_, [&] {
    try {
      gpu_.backend = make_gpu_backend(partition_, budget_bytes_);
    } catch (const OutOfMemory& failure) {
      leave_gpu(failure.needed_bytes());
    } catch (const DeviceError& error) {
      if (choice_ == BackendChoice::gpu) throw;
      tell_(fmt::format("{}; the query runs on the CPU", error.what()));
    }
  });
  return gpu_.backend != nullptr && !has_left_gpu_;
}

void Backends::leave_gpu(std::uint64_t needed_bytes) {
  const std::string message = fmt::format("the query's part of the KB needs {} or more, and does not fit on the GPU",
                                          describe_bytes(needed_bytes));
  if (choice_ == BackendChoice::gpu)
    throw LimitError(message, "raise --memory if the GPU has more, or use --backend cpu");
  if (!has_left_gpu_.exchange(true)) tell_(message + "; it runs on the CPU");
}

Device Backends::run(unsigned thread, const Program& program, const Batch& batch, Solutions& solutions) {
  const bool is_large = batch.triples() >= gpu_threshold_triples;
  if (choice_ == BackendChoice::gpu || (choice_ == BackendChoice::automatic && is_large && has_gpu())) {
    try {
      run_on(gpu_, thread, program, batch, solutions);
      return Device::gpu;
    } catch (const NoRoomForKb& failure) {
      const bool half_is_for_gpu = choice_ == BackendChoice::gpu || batch.triples() / 2 >= gpu_threshold_triples;
      if (batch.evaluations > 1 && half_is_for_gpu) throw;  // A smaller batch may leave room.
      leave_gpu(failure.needed_bytes());
    } catch (const OutOfMemory&) {
      if (choice_ == BackendChoice::gpu || batch.evaluations > 1) throw;
      std::call_once(told_of_overflow_, [&] {
        tell_(batch.moments.empty() ? "reasoning over the KB does not fit on the GPU; it runs on the CPU"
                                    : "a window does not fit on the GPU; such windows run on the CPU");
      });
    }
  }
  run_on(cpu_, thread, program, batch, solutions);
  return Device::cpu;
}

void Backends::run_on(Side& side, unsigned thread, const Program& program, const Batch& batch, Solutions& solutions) {
  std::unique_ptr<Engine>& engine = side.engines[thread];
  try {
    const std::shared_lock shared(side.sharing);
    if (!engine) engine = side.backend->make_engine();
    engine->run(program, batch, solutions);
    return;
  } catch (const NoRoomForKb&) {  // NOLINT(bugprone-empty-catch): other engines may be what leaves no room.
  } catch (const OutOfMemory&) {
    if (batch.evaluations > 1) throw;
  }
  const std::unique_lock alone = trim(side);
  engine->run(program, batch, solutions);
}

// No engine runs while the lock is held.
std::unique_lock<std::shared_mutex> Backends::trim(Side& side) {
  std::unique_lock alone(side.sharing);
  for (const std::unique_ptr<Engine>& engine : side.engines) {
    if (engine) engine->trim();
  }
  return alone;
}

std::uint64_t Backends::budget_bytes() const {
  return (choice_ == BackendChoice::gpu ? gpu_ : cpu_).backend->budget().limit();
}

}  // namespace millrace
