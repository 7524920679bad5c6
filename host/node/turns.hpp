// Orders an operator's jobs. One that is *alone* runs after all that were made before it, and before all later ones.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace millrace {

class Turns {
 public:
  // How many jobs of each kind must be over before it.
  struct Ticket {
    bool is_alone = false;
    std::uint64_t alone = 0;
    std::uint64_t shared = 0;
  };

  // These two are for the thread that makes the jobs. Each ticket must be given to a Holder.
  Ticket give_out(bool is_alone) {
    const Ticket ticket{is_alone, given_.alone, is_alone ? given_.shared : 0};
    ++(is_alone ? given_.alone : given_.shared);
    return ticket;
  }

  [[nodiscard]] bool is_one_alone() {
    const std::scoped_lock lock(mutex_);
    return over_.alone != given_.alone;
  }

  // Waits for its turn, which lasts as long as it does.
  class Holder {
   public:
    Holder(Turns& turns, const Ticket& ticket) : turns_(turns), is_alone_(ticket.is_alone) {
      std::unique_lock lock(turns.mutex_);
      turns.ended_.wait(lock, [&] { return turns.over_.alone >= ticket.alone && turns.over_.shared >= ticket.shared; });
    }
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() {
      const std::scoped_lock lock(turns_.mutex_);
      ++(is_alone_ ? turns_.over_.alone : turns_.over_.shared);
      turns_.ended_.notify_all();
    }

   private:
    Turns& turns_;
    bool is_alone_;
  };

 private:
  Ticket given_;
  std::mutex mutex_;
  std::condition_variable ended_;
  Ticket over_;
};

}  // namespace millrace
