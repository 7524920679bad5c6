// A back end made from an executor: its resident KB, and engines that retry a batch whose estimates failed.
#pragma once

#include <memory>

#include "kernels/engine.hpp"
#include "kernels/operators/batch_run.hpp"

namespace millrace {

template <class Exec>
class EngineOn final : public Engine {
 public:
  EngineOn(Resident<Exec>& kb, Budget& budget) : kb_(kb), exec_(budget) {}

  void run(const Program& program, const Batch& batch, Solutions& solutions) override {
    if (std::exchange(version_, program.version) != program.version) history_.clear();
    exec_.pool().rest();
    const auto attempt = [&](Sizing sizing) {
      return BatchRun<Exec>(exec_, kb_, program, batch, history_, sizing).run(solutions);
    };
    try {
      if (attempt(Exec::on_device ? Sizing::trust : Sizing::check)) return;
      if (attempt(Sizing::check)) return;
    } catch (const OutOfMemory&) {
      trim();  // The estimates may have asked for more than the batch needs.
    }
    history_.clear();
    attempt(Sizing::measure);
  }

  void trim() override {
    exec_.wait();
    exec_.trim();
  }

 private:
  Resident<Exec>& kb_;
  Exec exec_;
  SizeHistory history_;
  std::uint64_t version_ = 0;
};

template <class Exec>
class BackendOn final : public Backend {
 public:
  BackendOn(const Partition& partition, std::uint64_t budget_bytes) : budget_(budget_bytes), kb_(partition, budget_) {}

  std::unique_ptr<Engine> make_engine() override { return std::make_unique<EngineOn<Exec>>(kb_, budget_); }
  [[nodiscard]] const Budget& budget() const override { return budget_; }

 private:
  Budget budget_;
  Resident<Exec> kb_;
};

}  // namespace millrace
