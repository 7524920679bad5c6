// Work on a thread of its own, and how the caller waits for it. That thread never runs the caller's code.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "api/include/millrace/millrace.hpp"
#include "host/node/log.hpp"
#include "host/node/stop.hpp"

namespace millrace::v1 {

using Lock = std::unique_lock<std::mutex>;

// What both sides share. It outlives the caller's side if that gives up waiting.
struct Job final : Log {
  void warn(const millrace::Error& warning) override;
  void note(const std::string& news) override { tell(Level::note, news); }
  void note_loss(const std::string& news) override;
  void show(const std::string& lines) override { tell(Level::report, lines); }
  void progress(const Progress& /*progress*/) override {}
  void end_progress() override {}
  void tell(Level level, std::string_view text);

  void rethrow_failure() const {
    if (failure) std::rethrow_exception(failure);
  }

  Stop stop;
  std::atomic<bool> is_unfinished = false;  // It was stopped while it waited for pushes.
  std::mutex mutex;                         // For all that follows.
  std::condition_variable changed;
  std::deque<std::pair<Level, std::string>> messages;
  std::uint64_t untold_messages = 0;
  bool is_over = false;
  std::exception_ptr failure;
};

class Caller {
 public:
  // It is given the settings, and must own all else that it uses, other than the job.
  using Work = std::function<void(const decltype(Options::settings)&)>;

  Caller(std::shared_ptr<Job> job, Options options, Work work);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  // Stops the job, and waits for that unless the last wait was given up.
  ~Caller();

  // Until the job is over, at the latest. It passes on the job's messages. If it throws, the lock is not held.
  void wait(Lock& lock, const std::function<bool()>& is_ready);

 private:
  void pass_on_messages(Lock& lock);

  std::shared_ptr<Job> job_;
  Options options_;
  bool has_given_up_ = false;
  pid_t process_ = getpid();
  std::thread thread_;
};

// `otherwise` names a text that has no path. Throws UsageError if it has neither.
std::string path_of(const Query& query, const std::string& otherwise);

// Throws it as the public Error. The job does that for its own failures.
[[noreturn]] void throw_error(const millrace::Error& error);

}  // namespace millrace::v1
