// The queues between a run and its caller.
//
// Each side waits while the queue that it fills is full. But a caller who waits may be the one to empty the other
// queue, or to push what the run is waiting for. A queue then grows instead, up to a limit, past which is an error.
#pragma once

#include <atomic>

#include "api/job.hpp"
#include "host/node/watcher.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace::v1 {

class Exchange final : public LocalEnds, public Watcher {
 public:
  explicit Exchange(std::shared_ptr<Job> job) : job_(std::move(job)) {}

  // For the run's thread, before it starts. An inbox's address is returned, and its number is its place in line.
  void set_limit(std::uint64_t bytes) { limit_bytes_ = bytes; }
  std::string add_inbox(const std::string& stream);

  std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint) override;
  std::unique_ptr<Sender> open_sender(const Endpoint& endpoint) override;
  void observe(const RunStatus& status) override;
  void rest() override;

  // For the caller.
  void await_start(Caller& caller);
  void push(Caller& caller, std::size_t inbox, std::string_view events);
  void finish(Caller& caller);
  void stop(Caller& caller);
  std::optional<std::string> take_result(Caller& caller, bool waits_for_pushes);

 private:
  using Time = std::chrono::steady_clock::time_point;
  class InboxReceiver;
  class ResultSender;
  class Writing;

  class Queue {
   public:
    void push(std::string text);
    std::string pop();
    [[nodiscard]] bool empty() const { return texts_.empty(); }
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

   private:
    std::deque<std::string> texts_;
    std::uint64_t bytes_ = 0;
  };

  struct Inbox {
    std::string stream;
    Queue queue;
    Stop doorbell;
    bool is_ended = false;
    bool is_held_back = false;  // The run rests without reading it, as it waits for another stream.
  };

  void add(Inbox& inbox, std::string text);
  bool take(Inbox& inbox, std::string& text);
  void send(std::string_view result);
  [[nodiscard]] bool has_open_inbox() const;
  [[nodiscard]] bool must_hold_results() const;
  [[nodiscard]] std::uint64_t full_bytes() const;

  std::shared_ptr<Job> job_;  // Its mutex is for all that follows.
  std::uint64_t limit_bytes_ = 0;
  std::deque<Inbox> inboxes_;
  Queue results_;
  bool has_started_ = false;
  bool is_discarding_ = false;
  bool is_settled_ = false;  // All that was pushed has had what effect it can.
  std::optional<Time> unread_since_;
  std::atomic<unsigned> waiting_writers_ = 0;
  std::thread::id last_writer_;
  std::thread::id last_reader_;
  Time last_read_;
};

}  // namespace millrace::v1
