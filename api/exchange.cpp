#include "api/exchange.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace::v1 {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t full_queue_bytes = std::uint64_t{4} << 20U;
constexpr std::uint64_t bytes_per_text = 64;

// A run reads on in a stream that is ahead once the one that it awaits has been silent for a tenth of a second.
constexpr auto held_back_after = 500ms;

// A thread that has read this lately is likely to read again.
constexpr auto reader_patience = 1s;

}  // namespace

void Exchange::Queue::push(std::string text) { bytes_ += texts_.emplace_back(std::move(text)).size() + bytes_per_text; }

std::string Exchange::Queue::pop() {
  std::string text = std::move(texts_.front());
  texts_.pop_front();
  bytes_ -= text.size() + bytes_per_text;
  return text;
}

// A run that has a watcher waits on the descriptor, and never here.
class Exchange::InboxReceiver final : public Receiver {
 public:
  InboxReceiver(Exchange& exchange, Inbox& inbox) : exchange_(exchange), inbox_(inbox) {}

  std::optional<Message> receive(bool /*may_wait*/) override {
    std::string().swap(text_);
    if (!exchange_.take(inbox_, text_)) return std::nullopt;
    return Message{text_, text_.size()};
  }

  [[nodiscard]] int descriptor() const override { return inbox_.doorbell.descriptor(); }

 private:
  Exchange& exchange_;
  Inbox& inbox_;
  std::string text_;
};

class Exchange::ResultSender final : public Sender {
 public:
  explicit ResultSender(Exchange& exchange) : exchange_(exchange) {}

  bool send(std::string_view message) override {
    exchange_.send(message);
    return true;
  }
  void end() override {}
  void close() override {}

 private:
  Exchange& exchange_;
};

// While it lives, its thread waits for the run, and so reads no results. It is made under the lock.
class Exchange::Writing {
 public:
  explicit Writing(Exchange& exchange) : exchange_(exchange) {
    ++exchange.waiting_writers_;
    exchange.last_writer_ = std::this_thread::get_id();
    exchange.job_->changed.notify_all();
  }
  ~Writing() { --exchange_.waiting_writers_; }
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;

 private:
  Exchange& exchange_;
};

std::string Exchange::add_inbox(const std::string& stream) {
  inboxes_.emplace_back().stream = stream;
  return std::string(local_scheme) + stream;
}

std::unique_ptr<Receiver> Exchange::open_receiver(const Endpoint& endpoint) {
  const auto inbox = std::ranges::find(inboxes_, endpoint.address.substr(local_scheme.size()), &Inbox::stream);
  if (inbox == inboxes_.end())
    throw UsageError(endpoint.address + " is neither a file nor an endpoint", std::string(endpoint_forms));
  return std::make_unique<InboxReceiver>(*this, *inbox);
}

std::unique_ptr<Sender> Exchange::open_sender(const Endpoint& /*endpoint*/) {
  return std::make_unique<ResultSender>(*this);
}

void Exchange::observe(const RunStatus& /*status*/) {
  const Lock lock(job_->mutex);
  if (!std::exchange(has_started_, true)) job_->changed.notify_all();
}

void Exchange::rest() {
  const Lock lock(job_->mutex);
  if (!std::ranges::all_of(inboxes_, &Queue::empty, &Inbox::queue)) {
    const Time now = std::chrono::steady_clock::now();
    if (!unread_since_) unread_since_ = now;
    if (now - *unread_since_ < held_back_after) return;
    for (Inbox& inbox : inboxes_) inbox.is_held_back = !inbox.queue.empty();
  }
  if (!std::exchange(is_settled_, true)) job_->changed.notify_all();
}

void Exchange::await_start(Caller& caller) {
  Lock lock(job_->mutex);
  caller.wait(lock, [&] { return has_started_; });
  if (!has_started_) job_->rethrow_failure();
}

void Exchange::push(Caller& caller, std::size_t inbox, std::string_view events) {
  std::string text(events);
  Inbox& own = inboxes_[inbox];
  Lock lock(job_->mutex);
  const auto has_room = [&] { return own.queue.bytes() <= full_bytes() || own.is_held_back || own.is_ended; };
  std::optional<Writing> writing;
  if (!has_room()) writing.emplace(*this);
  caller.wait(lock, has_room);
  job_->rethrow_failure();
  if (own.is_ended || job_->is_over)
    throw_error(UsageError(fmt::format("the stream {} has ended, so nothing can be pushed to it", own.stream)));
  if (own.queue.bytes() > limit_bytes_) {
    throw_error(LimitError(
        fmt::format("the stream {} is ahead of another by more than the limit of {}, so this push was not taken",
                    own.stream, describe_bytes(limit_bytes_)),
        "push the streams in step by time, or raise the limit with --memory"));
  }
  add(own, std::move(text));
}

void Exchange::add(Inbox& inbox, std::string text) {
  if (inbox.queue.empty()) unread_since_.reset();
  inbox.is_ended = is_end_message(text);
  inbox.queue.push(std::move(text));
  is_settled_ = false;
  if (!inbox.doorbell.requested()) inbox.doorbell.request();
}

bool Exchange::take(Inbox& inbox, std::string& text) {
  const Lock lock(job_->mutex);
  if (inbox.queue.empty()) {
    if (inbox.doorbell.requested()) inbox.doorbell.withdraw();
    return false;
  }
  const bool was_over_half = inbox.queue.bytes() > full_bytes() / 2;
  text = inbox.queue.pop();
  inbox.is_held_back = is_settled_ = false;
  unread_since_.reset();
  if (was_over_half && inbox.queue.bytes() <= full_bytes() / 2) job_->changed.notify_all();
  return true;
}

void Exchange::finish(Caller& caller) {
  Lock lock(job_->mutex);
  for (Inbox& inbox : inboxes_) {
    if (!inbox.is_ended) add(inbox, std::string(end_message));
  }
  const Writing writing(*this);
  caller.wait(lock, [] { return false; });
  job_->rethrow_failure();
}

void Exchange::stop(Caller& caller) {
  Lock lock(job_->mutex);
  if (has_open_inbox()) job_->is_unfinished = true;
  for (Inbox& inbox : inboxes_) inbox.is_ended = true;
  job_->stop.request();
  job_->changed.notify_all();
  caller.wait(lock, [] { return false; });
  job_->rethrow_failure();
}

// After a stop no one may be there to read, so nothing waits for room, and what does not fit is discarded.
void Exchange::send(std::string_view result) {
  std::string text(result);
  Lock lock(job_->mutex);
  while (results_.bytes() > full_bytes() && !job_->stop.requested() && !must_hold_results())
    job_->changed.wait_for(lock, reader_patience / 4.0);
  is_discarding_ = is_discarding_ || (job_->stop.requested() && results_.bytes() > limit_bytes_);
  if (is_discarding_) return;
  if (results_.bytes() > limit_bytes_) {
    throw LimitError(
        fmt::format("the results that have not been read take more than the limit of {}", describe_bytes(limit_bytes_)),
        "read results between pushes, or raise the limit with --memory");
  }
  if (results_.empty()) job_->changed.notify_all();
  results_.push(std::move(text));
}

std::optional<std::string> Exchange::take_result(Caller& caller, bool waits_for_pushes) {
  Lock lock(job_->mutex);
  caller.wait(lock, [&] { return !results_.empty() || (!waits_for_pushes && is_settled_ && has_open_inbox()); });
  if (results_.empty()) {
    job_->rethrow_failure();
    return std::nullopt;
  }
  last_reader_ = std::this_thread::get_id();
  last_read_ = std::chrono::steady_clock::now();
  const bool was_over_half = results_.bytes() > full_bytes() / 2;
  std::string result = results_.pop();
  if (was_over_half && results_.bytes() <= full_bytes() / 2) job_->changed.notify_all();
  return result;
}

bool Exchange::has_open_inbox() const { return !std::ranges::all_of(inboxes_, &Inbox::is_ended); }

bool Exchange::must_hold_results() const {
  return waiting_writers_ > 0 &&
         (last_reader_ == last_writer_ || std::chrono::steady_clock::now() - last_read_ > reader_patience);
}

std::uint64_t Exchange::full_bytes() const { return std::min(full_queue_bytes, limit_bytes_ / 2); }

}  // namespace millrace::v1
