#include "host/serve/result_sender.hpp"

#include "io/state/state.hpp"

namespace millrace::serve {
namespace {

class ResultTap : public Sender {
 public:
  explicit ResultTap(Channel& channel) : channel_(channel) {}

  bool send(std::string_view message) override {
    std::vector<std::string> one;
    one.emplace_back(message);
    channel_.append(std::move(one));
    return true;
  }
  void close() override {}

 protected:
  Channel& channel_;
};

class ResultSender : public ResultTap {
 public:
  ResultSender(Channel& channel, Bell& bell) : ResultTap(channel) {
    channel.on_room([&bell] { bell.ring(); });
  }
  ~ResultSender() override { channel_.on_room({}); }
  ResultSender(const ResultSender&) = delete;
  ResultSender& operator=(const ResultSender&) = delete;

  [[nodiscard]] bool is_numbered() const override { return true; }
  void promise(Timestamp watermark) override { channel_.promise(watermark); }
  [[nodiscard]] bool is_full() const override { return channel_.is_full(); }
};

class CheckpointedSender final : public ResultSender {
 public:
  CheckpointedSender(Channel& channel, const ChannelLimits& limits, const Endpoint& endpoint,
                     std::function<void()> on_commit)
      : ResultSender(channel, *endpoint.bell),
        state_(*endpoint.state),
        most_bytes_(limits.backlog_bytes),
        on_commit_(std::move(on_commit)),
        first_(channel.end()) {
    state_.set_unrepeatable();
    if (state_.keep(endpoint.record, [this](Archive& archive) { transfer(archive); }))
      publish(pending_.size(), watermark_);
  }

  bool send(std::string_view message) override {
    {
      const std::scoped_lock lock(mutex_);
      pending_.emplace_back(message);
      bytes_ += message.size();
    }
    state_.request();
    return true;
  }

  // Only another query can be waiting for it.
  void promise(Timestamp watermark) override {
    {
      const std::scoped_lock lock(mutex_);
      watermark_ = watermark;
    }
    if (channel_.has_hungry_reader()) state_.request();
  }

  [[nodiscard]] bool is_full() const override { return channel_.is_full() || bytes_ > most_bytes_; }

  Parting part(bool /*is_patient*/) override {
    const std::scoped_lock lock(mutex_);
    return pending_.empty() ? Parting::done : Parting::waiting;
  }

 private:
  void transfer(Archive& archive) {
    const std::scoped_lock lock(mutex_);
    archive(first_, pending_, watermark_);
    if (archive.is_reading()) {
      for (const std::string& message : pending_) bytes_ += message.size();
      return;
    }
    archive.bundle().after_commit.emplace_back(
        [this, count = pending_.size(), watermark = watermark_] { publish(count, watermark); });
  }

  // After a crash the channel may have them already.
  void publish(std::size_t count, std::optional<Timestamp> watermark) {
    std::vector<std::string> fresh;
    const std::uint64_t end = channel_.end();
    for (const std::scoped_lock lock(mutex_); count > 0; --count, pending_.pop_front()) {
      bytes_ -= pending_.front().size();
      if (first_++ >= end) fresh.push_back(std::move(pending_.front()));
    }
    channel_.append(std::move(fresh));
    if (watermark) channel_.promise(*watermark);
    on_commit_();
  }

  State& state_;
  std::uint64_t most_bytes_;
  std::function<void()> on_commit_;
  std::mutex mutex_;
  std::uint64_t first_;  // The id of the first that is pending.
  std::deque<std::string> pending_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::optional<Timestamp> watermark_;
};

}  // namespace

std::unique_ptr<Sender> open_result_sender(Channel& channel, const ChannelLimits& limits, const Endpoint& endpoint,
                                           std::function<void()> on_commit) {
  if (endpoint.state == nullptr) return std::make_unique<ResultSender>(channel, *endpoint.bell);
  return std::make_unique<CheckpointedSender>(channel, limits, endpoint, std::move(on_commit));
}

std::unique_ptr<Sender> open_result_tap(Channel& channel) { return std::make_unique<ResultTap>(channel); }

}  // namespace millrace::serve
