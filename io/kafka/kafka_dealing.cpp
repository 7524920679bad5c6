// A worker commits a task's offset once its answer is with the broker, so the group deals a dead worker's tasks again.
#include <fmt/format.h>

#include <map>

#include "io/kafka/pieces.hpp"
#include "io/kafka/topic_reader.hpp"

namespace millrace::kafka {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::seconds wait_before_a_word{10};  // A group takes seconds to form.
constexpr std::chrono::seconds wait_before_dealing_again{60};
constexpr std::size_t tasks_for_a_partition = 4;

std::string tasks_topic(const Endpoint& endpoint) { return Address::of(endpoint.address).topic + "-windows"; }
std::string answers_topic(const Endpoint& endpoint) { return Address::of(endpoint.address).topic + "-answers"; }
std::string group_of(const Endpoint& endpoint) { return "millrace-" + Address::of(endpoint.address).topic; }

class KafkaDealer final : public Dealer {
 public:
  explicit KafkaDealer(const Endpoint& endpoint)
      : endpoint_(endpoint),
        producer_(endpoint),
        reader_(endpoint, answers_topic(endpoint), group_of(endpoint) + "-dealer"),
        partitions_(producer_.client().partitions_of(tasks_topic(endpoint))) {
    reader_.start({reader_.client().wait_for_end_of(answers_topic(endpoint))}, bell_);
    thread_ = std::thread([this] { run(); });
  }

  ~KafkaDealer() override {
    is_closing_ = true;
    bell_.ring();
    thread_.join();
    if (is_over_) MILLRACE_KAFKA(flush)(producer_.client().handle(), 2000);
  }

  std::size_t room() override { return partitions_ * tasks_for_a_partition; }

  void deal(std::uint64_t number, std::string task) override {
    const std::scoped_lock lock(mutex_);
    if (tasks_.empty()) last_answer_ = SteadyClock::now();
    tasks_[number] = {std::make_shared<const std::string>(std::move(task))};
    bell_.ring();
  }

  std::optional<std::string> take_answer(std::uint64_t number) override {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    auto answer = answers_.extract(number);
    return answer ? std::optional(std::move(answer.mapped())) : std::nullopt;
  }

  void dismiss() override {
    if (is_over_.exchange(true)) return;
    for (std::uint32_t partition = 0; partition < partitions_; ++partition)
      producer_.send(tasks_topic(endpoint_), partition, {.kind = Piece::Kind::end, .stream = run_}, 0,
                     [] { return false; });
  }

 private:
  struct Open {
    std::shared_ptr<const std::string> bytes;
    bool is_sent = false;
    std::map<std::string, std::string> answers;  // What has come of each worker's.
  };

  void run() {
    try {
      while (!is_closing_) {
        bell_.hush();
        producer_.client().poll();
        reader_.client().poll();
        while (const auto record = reader_.next(0)) {
          if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) hear(Piece::of(*record, endpoint_.address));
        }
        if (!send_one()) static_cast<void>(bell_.wait(-1, 200));
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      endpoint_.bell->ring();
    }
  }

  void hear(const std::optional<Piece>& piece) {
    if (!piece || !piece->stream.starts_with(run_)) return;
    const std::scoped_lock lock(mutex_);
    const auto task = tasks_.find(piece->number);
    if (task == tasks_.end() || !piece->join(task->second.answers[piece->stream])) return;
    answers_[piece->number] = std::move(task->second.answers[piece->stream]);
    tasks_.erase(task);
    last_answer_ = SteadyClock::now();
    endpoint_.bell->ring();
  }

  // After a long silence all are sent again, in case the topic has dropped them.
  bool send_one() {
    std::unique_lock lock(mutex_);
    const auto silence = tasks_.empty() ? SteadyClock::duration{} : SteadyClock::now() - last_answer_;
    if (silence >= wait_before_a_word && !std::exchange(has_told_, true))
      endpoint_.tell("waiting for workers on " + endpoint_.address);
    if (silence >= patience_) {
      patience_ *= 2;
      for (auto& [number, task] : tasks_) task.is_sent = false;
    }
    for (auto& [number, task] : tasks_) {
      if (std::exchange(task.is_sent, true)) continue;
      const std::shared_ptr<const std::string> bytes = task.bytes;
      const Piece piece{.stream = run_, .number = number, .bytes = *bytes};
      lock.unlock();
      producer_.send(tasks_topic(endpoint_), piece.number % partitions_, piece, 0, [this] { return !is_closing_; });
      return true;
    }
    return false;
  }

  Endpoint endpoint_;
  std::string run_ = random_name();
  Bell bell_;
  Producer producer_;
  TopicReader reader_;
  std::uint32_t partitions_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::map<std::uint64_t, Open> tasks_;
  std::map<std::uint64_t, std::string> answers_;
  SteadyClock::time_point last_answer_;
  SteadyClock::duration patience_ = wait_before_dealing_again;
  bool has_told_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> is_closing_ = false;
  std::thread thread_;
};

class GroupMember {
 public:
  GroupMember(const Endpoint& endpoint, const std::atomic<bool>& is_over)
      : endpoint_(endpoint),
        is_over_(is_over),
        producer_(endpoint),
        consumer_(RD_KAFKA_CONSUMER, endpoint, consumer_defaults(group_of(endpoint)), consumer_needs("earliest")) {}

  void serve(const std::function<std::string(std::string_view)>& work) {
    const std::string topic = tasks_topic(endpoint_);
    producer_.client().partitions_of(topic, is_wanted_);
    const Owned<rd_kafka_topic_partition_list_t> topics(MILLRACE_KAFKA(topic_partition_list_new)(1));
    MILLRACE_KAFKA(topic_partition_list_add)(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
    consumer_.check(MILLRACE_KAFKA(subscribe)(consumer_.handle(), topics.get()), "read");
    std::map<std::int32_t, std::string> tasks;  // What has come of each partition's.
    while (is_wanted_()) {
      const Owned<rd_kafka_message_t> record = consumer_.poll(100);
      const std::optional<Piece> piece = record ? Piece::of(*record, endpoint_.address) : std::nullopt;
      if (!piece) continue;
      if (piece->kind == Piece::Kind::end && MILLRACE_KAFKA(message_timestamp)(record.get(), nullptr) >= start_ms_)
        return;
      std::string& task = tasks[record->partition];
      if (piece->offset == 0) task.clear();
      if (piece->kind != Piece::Kind::data || !piece->join(task)) continue;
      if (answer(*piece, work(std::exchange(task, {}))))
        MILLRACE_KAFKA(commit_message)(consumer_.handle(), record.get(), 1);
    }
  }

 private:
  bool answer(const Piece& task, std::string_view bytes) {
    const Piece piece{.stream = task.stream + name_, .number = task.number, .bytes = bytes};
    producer_.send(answers_topic(endpoint_), 0, piece, ++answered_, is_wanted_);
    while (producer_.client().delivered() < answered_ && is_wanted_()) producer_.client().poll(1);
    return producer_.client().delivered() == answered_;
  }

  const Endpoint& endpoint_;
  const std::atomic<bool>& is_over_;
  std::string name_ = '-' + random_name();

  // An end from before this is an earlier dealer's.
  std::int64_t start_ms_ = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  Producer producer_;
  Client consumer_;
  std::uint64_t answered_ = 0;
  std::function<bool()> is_wanted_ = [this] {
    pollfd stop{endpoint_.stop_descriptor, POLLIN, 0};
    return !is_over_ && poll(&stop, 1, 0) <= 0;
  };
};

}  // namespace

std::unique_ptr<Dealer> open_dealer(const Endpoint& endpoint) { return std::make_unique<KafkaDealer>(endpoint); }

void serve_tasks(const Endpoint& endpoint, unsigned engines, const TaskWork& work) {
  std::atomic<bool> is_over = false;
  run_engines(
      engines, [&](unsigned engine) { GroupMember(endpoint, is_over).serve(std::bind_front(work, engine)); },
      [&] { is_over = true; });
}

}  // namespace millrace::kafka
