// Keeps each message until the broker has acknowledged it, and sends it again on a new connection.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "io/mqtt/session.hpp"
#include "io/state/state.hpp"

namespace millrace::mqtt {
namespace {

constexpr std::uint64_t most_unsent_bytes = std::uint64_t{8} << 20U;
constexpr std::size_t most_handed_over = 20;  // To the library, which has no more than these in flight by default.
constexpr int last_wait_ms = 1500;

class Publisher final : public Sender, Session {
 public:
  explicit Publisher(const Endpoint& endpoint) : Session(endpoint) {}
  ~Publisher() override { stop(); }
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  void open() {
    if (address_.topic.find_first_of("+#") != std::string::npos)
      throw UsageError(fmt::format("{} has a wildcard, so it can be read, but not written", endpoint_.address));
    if (endpoint_.state != nullptr) {
      endpoint_.state->keep(endpoint_.record, [this](Archive& archive) {
        const std::scoped_lock lock(mutex_);
        archive(queue_);
      });
    }
    for (const std::string& message : queue_) bytes_ += message.size() + queued_message_bytes;
    start(new_client_id(), Memory::none);
  }

  // After a stop only the results that are under way are left, so it takes those without waiting.
  bool send(std::string_view message) override {
    const auto has_room = [&] {
      throw_if_failed();
      return bytes_ == 0 || bytes_ + message.size() <= std::min(endpoint_.options.log_bytes, most_unsent_bytes);
    };
    while (!has_room()) {
      news_.hush();
      if (has_room() || !news_.wait(endpoint_.stop_descriptor)) break;
    }
    {
      const std::scoped_lock lock(mutex_);
      queue_.emplace_back(message);
      bytes_ += message.size() + queued_message_bytes;
    }
    wake_.ring();
    return true;
  }

  void end() override {
    has_ended_ = true;
    Sender::end();
  }

  // After a stop it waits only while the broker takes messages. The stop's checkpoint has the rest.
  void close() override {
    if (std::exchange(is_closed_, true)) return;
    for (news_.hush(); bytes_ > 0; news_.hush()) {
      throw_if_failed();
      const std::uint64_t before = bytes_;
      if (before == 0 || news_.wait(endpoint_.stop_descriptor)) continue;
      pollfd news{news_.descriptor(), POLLIN, 0};
      if (poll(&news, 1, last_wait_ms) == 0) break;
    }
    stop();
    if (queue_.empty() || (endpoint_.state != nullptr && !has_ended_)) return;
    throw IoError(fmt::format("the broker has not acknowledged the last {} message{} for {}", queue_.size(),
                              queue_.size() == 1 ? "" : "s", endpoint_.address));
  }

 private:
  void on_connected(BrokerConnection& /*connection*/, bool /*has_session*/) override {
    handed_over_.clear();
    note_ready();
  }

  // Only this thread removes messages, and adding one moves no other.
  void work(BrokerConnection& connection) override {
    while (handed_over_.size() < most_handed_over && !connection.trouble()) {
      std::unique_lock lock(mutex_);
      if (handed_over_.size() == queue_.size()) return;
      const std::string_view message = queue_[handed_over_.size()];
      lock.unlock();
      handed_over_.push_back(connection.publish(address_.topic, message));
    }
  }

  void on_published(int id, bool has_subscribers) override {
    if (!has_subscribers && !std::exchange(was_unheard_, true))
      endpoint_.warn(
          Error(fmt::format("nobody subscribes to {}, so the broker drops its messages", endpoint_.address)));
    std::ranges::replace(handed_over_, id, acknowledged);
    for (const std::scoped_lock lock(mutex_); !handed_over_.empty() && handed_over_.front() == acknowledged;) {
      bytes_ -= queue_.front().size() + queued_message_bytes;
      queue_.pop_front();
      handed_over_.pop_front();
    }
    news_.ring();
  }

  static constexpr int acknowledged = -1;

  std::deque<std::string> queue_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::deque<int> handed_over_;  // The ids of the queue's first messages, on this connection.
  bool has_ended_ = false;
  bool is_closed_ = false;
  bool was_unheard_ = false;
};

}  // namespace

std::unique_ptr<Sender> open_sender(const Endpoint& endpoint, const SenderOptions& options) {
  if (options.wait_for > 0)
    endpoint.warn(
        Error(fmt::format("--wait-for does nothing for {}: a broker does not tell who subscribes", endpoint.address)));
  auto publisher = std::make_unique<Publisher>(endpoint);
  publisher->open();
  return publisher;
}

}  // namespace millrace::mqtt
