// Checkpoints. All that must outlive a crash is kept here, each thing under the name of its record.
//
// A checkpoint is *taken* while its owner stands still, which needs only memory, and is then *committed* by a thread of
// its own while the work goes on. Nothing is acknowledged to another process before that.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "io/state/bell.hpp"
#include "io/state/state_folder.hpp"
#include "io/state/state_options.hpp"

namespace millrace {

class State {
 public:
  using Transfer = std::function<void(Archive&)>;

  // `bell` rings when a checkpoint is due, and when one has been committed. Restored events are charged to `held`.
  State(const StateOptions& options, Bell& bell, Budget* held = nullptr);
  ~State();
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const std::string& path() const { return options_.path; }
  [[nodiscard]] bool is_resumed() const { return is_resumed_; }

  // Restores a record now if the job is resumed, which it returns. Every checkpoint then saves it.
  bool keep(const std::string& name, Transfer transfer);

  // After the last keep(). A job that is not resumed gets its first checkpoint.
  void begin();

  // Whether the job, run again from a checkpoint, is sure to give the same results. If so they may leave before the
  // next one; otherwise they must wait for it. To be settled before begin().
  [[nodiscard]] bool is_repeatable() const { return is_repeatable_; }
  void set_unrepeatable() { is_repeatable_ = false; }

  // Any thread may call these two. After the first a checkpoint falls due in its time, and after the second at once.
  void note_change();
  void request();

  // Has the committing thread do a step while it is idle, so that the next checkpoint has less to wait for. It replaces
  // a waiting step of that name. If it throws, that checkpoint fails. Any thread may call this.
  void do_ahead(const std::string& name, std::function<void()> step);

  // It stays so until take().
  [[nodiscard]] bool is_due() const { return is_due_; }
  [[nodiscard]] bool is_wanted() const { return is_due_ || is_requested_; }

  // Both wait for the last one to be committed, and throw the error that kept it from that.
  void take();
  void finish_commit();

  // As finish_commit(), but it throws nothing. What the records refer to may be destroyed after it.
  void wait_for_commit();

  [[nodiscard]] std::uint64_t checkpoints() const { return checkpoints_; }

 private:
  using Clock = std::chrono::steady_clock;

  void keep_time();
  void do_step_ahead(std::unique_lock<std::mutex>& lock);
  void commit(std::unique_lock<std::mutex>& lock);

  StateOptions options_;
  Bell& bell_;
  StateFolder folder_;
  std::deque<std::string> restored_bytes_;
  Checkpoint restored_;
  bool is_resumed_;
  std::atomic<bool> is_repeatable_ = true;
  std::map<std::string, Transfer> records_;
  std::uint64_t checkpoints_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Checkpoint> taken_;
  std::map<std::string, std::function<void()>> steps_ahead_;
  std::exception_ptr failure_ahead_;  // Only the committing thread uses it.
  std::exception_ptr failure_;
  Clock::time_point usual_time_;  // Of the next one, and the earliest at which a request gets it.
  Clock::time_point earliest_time_;
  Clock::time_point due_since_;
  std::atomic<bool> has_changed_ = false;
  std::atomic<bool> is_requested_ = false;
  std::atomic<bool> is_due_ = false;
  bool is_closing_ = false;
  std::thread committer_;
};

}  // namespace millrace
