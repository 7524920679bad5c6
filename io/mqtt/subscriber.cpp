// The library acknowledges a message as it comes, so from then on only the queue here has it.
#include <fmt/format.h>

#include <deque>

#include "io/mqtt/session.hpp"
#include "io/state/state.hpp"
#include "io/text/byte_source.hpp"

namespace millrace::mqtt {
namespace {

class Subscriber final : public Receiver, Session {
 public:
  Subscriber(const Endpoint& endpoint, std::size_t most_bytes) : Session(endpoint), most_bytes_(most_bytes) {}
  ~Subscriber() override { stop(); }
  Subscriber(const Subscriber&) = delete;
  Subscriber& operator=(const Subscriber&) = delete;

  void open() {
    State* const state = endpoint_.state;
    if (state != nullptr) state->keep(endpoint_.record, [this](Archive& archive) { transfer(archive); });
    expects_session_ = topic_ == address_.topic;
    if (!expects_session_) client_id_ = new_client_id();
    topic_ = address_.topic;
    for (const Queued& message : queue_) bytes_ += message.cost();
    start(client_id_, state != nullptr ? Memory::between_runs : Memory::while_running);
    endpoint_.tell("subscribed to " + endpoint_.address);
  }

  std::optional<Message> receive(bool may_wait) override {
    while (!take_next()) {
      news_.hush();
      if (take_next()) break;
      throw_if_failed();
      if (!may_wait) return std::nullopt;
      if (!news_.wait(endpoint_.stop_descriptor)) throw Interrupted();
    }
    return Message{.text = current_.text, .size = current_.size, .topic = current_.topic};
  }

  [[nodiscard]] int descriptor() const override { return news_.descriptor(); }

 private:
  struct Queued {
    std::string text;
    std::uint64_t size = 0;
    std::string topic;

    [[nodiscard]] std::size_t cost() const { return text.size() + topic.size() + queued_message_bytes; }
    void transfer(Archive& archive) { archive(text, size, topic); }
  };

  // The checkpoint of a stop has the queue, and the broker keeps what comes after it.
  void transfer(Archive& archive) {
    const bool has_queue = archive.is_reading() || is_stopping();
    if (has_queue && !archive.is_reading()) stop();
    std::deque<Queued> none;
    archive(client_id_, topic_, has_queue ? queue_ : none);
  }

  bool take_next() {
    const std::scoped_lock lock(mutex_);
    if (queue_.empty()) return false;
    current_ = std::move(queue_.front());
    queue_.pop_front();
    if (bytes_.fetch_sub(current_.cost()) >= endpoint_.options.log_bytes) wake_.ring();
    return true;
  }

  bool wants_input() override {
    if (bytes_ == 0 || bytes_ < endpoint_.options.log_bytes) return true;
    if (!std::exchange(was_full_, true)) {
      endpoint_.warn(Error(fmt::format("{} of messages from {} are waiting, so the broker must hold the next ones, "
                                       "and it may drop some",
                                       describe_bytes(bytes_), endpoint_.address),
                           "raise --link-log, or the limit of the broker's queue"));
    }
    return false;
  }

  void on_connected(BrokerConnection& connection, bool has_session) override {
    if (expects_session_ && !has_session) {
      endpoint_.warn(Error(fmt::format(
          "the broker has not kept the subscription to {}, so what was sent meanwhile is lost", endpoint_.address)));
    }
    takes_retained_ = !std::exchange(expects_session_, true);
    connection.subscribe(address_.topic);
    if (has_session) note_ready();  // What the broker has kept comes before its answer.
  }

  void on_subscribed(int granted_qos) override {
    if (granted_qos == 0)
      endpoint_.warn(
          Error(fmt::format("the broker grants only QoS 0 for {}, so it may lose messages", endpoint_.address)));
    note_ready();
  }

  // Each subscription brings the retained messages again.
  void on_message(std::string_view topic, std::string_view payload, bool is_retained) override {
    if (is_retained && !takes_retained_) return;
    Queued message{std::string(payload.substr(0, most_bytes_)), payload.size(), std::string(topic)};
    {
      const std::scoped_lock lock(mutex_);
      bytes_ += message.cost();
      queue_.push_back(std::move(message));
    }
    news_.ring();
  }

  std::size_t most_bytes_;
  std::string client_id_;
  std::string topic_;  // Of that client's session.
  std::deque<Queued> queue_;
  std::atomic<std::uint64_t> bytes_ = 0;
  Queued current_;
  bool expects_session_ = false;
  bool takes_retained_ = false;
  bool was_full_ = false;
};

}  // namespace

std::unique_ptr<Receiver> open_receiver(const Endpoint& endpoint, const ReceiverOptions& options) {
  auto subscriber = std::make_unique<Subscriber>(endpoint, options.most_bytes);
  subscriber->open();
  return subscriber;
}

}  // namespace millrace::mqtt
