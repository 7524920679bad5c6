// Lets some of an operator's jobs run one after another, in the order in which they were made.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace millrace {

class Turns {
 public:
  // These two are for the thread that makes the jobs.
  std::uint64_t give_out() { return given_++; }
  [[nodiscard]] std::uint64_t given() const { return given_; }

  [[nodiscard]] bool are_all_over() {
    const std::scoped_lock lock(mutex_);
    return over_ == given_;
  }

  // Until that many are over.
  void wait_for(std::uint64_t turns) {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return over_ >= turns; });
  }

  // Waits for its turn, which lasts as long as it does.
  class Holder {
   public:
    Holder(Turns& turns, std::uint64_t turn) : turns_(turns) { turns.wait_for(turn); }
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() {
      const std::scoped_lock lock(turns_.mutex_);
      ++turns_.over_;
      turns_.ended_.notify_all();
    }

   private:
    Turns& turns_;
  };

 private:
  std::uint64_t given_ = 0;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::uint64_t over_ = 0;
};

}  // namespace millrace
