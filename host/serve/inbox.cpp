#include "host/serve/inbox.hpp"

#include <algorithm>

#include "io/state/state.hpp"
#include "io/text/byte_source.hpp"

namespace millrace::serve {

class Inbox::Tap final : public Receiver {
 public:
  Tap(Inbox& inbox, Source& source, int stop) : inbox_(inbox), source_(source), stop_(stop) {}

  std::optional<Message> receive(bool may_wait) override {
    if (std::optional<Message> message = inbox_.take(source_)) return message;
    for (;;) {
      source_.bell.hush();
      if (std::optional<Message> message = inbox_.take(source_); message || !may_wait) return message;
      if (!source_.bell.wait(stop_)) throw Interrupted();
    }
  }

  [[nodiscard]] int descriptor() const override { return source_.bell.descriptor(); }

 private:
  Inbox& inbox_;
  Source& source_;
  int stop_;
};

void Inbox::add_stream(std::shared_ptr<Channel> channel, std::uint64_t next) {
  const std::scoped_lock lock(mutex_);
  Source& stream = streams_.emplace_back();
  stream.reader.emplace(std::move(channel), next).on_news([&stream] { stream.bell.ring(); });
}

void Inbox::follow_updates(std::shared_ptr<Channel> channel, std::uint64_t next, std::vector<std::string> changes) {
  const std::scoped_lock lock(mutex_);
  updates_.reader.emplace(std::move(channel), next).on_news([this] { updates_.bell.ring(); });
  changes_.assign(std::make_move_iterator(changes.begin()), std::make_move_iterator(changes.end()));
}

std::unique_ptr<Receiver> Inbox::open_stream(std::size_t stream, const Endpoint& endpoint) {
  return open(streams_.at(stream), endpoint);
}

std::unique_ptr<Receiver> Inbox::open_updates(const Endpoint& endpoint) { return open(updates_, endpoint); }

std::unique_ptr<Receiver> Inbox::open(Source& source, const Endpoint& endpoint) {
  if (endpoint.state != nullptr)
    endpoint.state->keep(endpoint.record, [this, &source](Archive& archive) { transfer(source, archive); });
  const std::scoped_lock lock(mutex_);
  source.state = endpoint.state;
  source.told.reset();
  source.is_dry = true;
  has_rested_ = false;
  turn_ = updates_.reader ? Turn::updates : Turn::events;
  return std::make_unique<Tap>(*this, source, endpoint.stop_descriptor);
}

void Inbox::transfer(Source& source, Archive& archive) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t next = source.reader->next();
  archive(next);
  if (&source == &updates_) archive(changes_);
  if (archive.is_reading()) {
    source.reader->go_to(next);
    return;
  }
  source.unsaved_bytes = 0;
  archive.bundle().after_commit.emplace_back([&source, next] { source.reader->release(next); });
}

void Inbox::set_open(bool is_open, bool holds_streams) {
  const std::scoped_lock lock(mutex_);
  is_open_ = is_open;
  for (Source& stream : streams_) {
    stream.reader->hold(holds_streams);
    stream.bell.ring();
  }
}

std::vector<Channel::Reader::Backlog> Inbox::backlogs() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Channel::Reader::Backlog> all;
  all.reserve(streams_.size());
  for (const Source& stream : streams_) all.push_back(stream.reader->backlog());
  return all;
}

void Inbox::note_rest(bool is_dammed) {
  const std::scoped_lock lock(mutex_);
  has_rested_ = true;
  if (turn_ == Turn::updates_taken) {
    turn_ = Turn::events;
    for (Source& stream : streams_) stream.bell.ring();
  }
  if (const std::optional<Channel::Entry> update = next_update();
      turn_ == Turn::events && update && is_due(*update, is_dammed)) {
    turn_ = Turn::updates;
    updates_.bell.ring();
  }
}

std::optional<Channel::Entry> Inbox::next_update() const {
  return updates_.reader ? updates_.reader->front().entry : std::nullopt;
}

// A stream that the run will not read for now cannot be waited for, and updates must not be missed.
bool Inbox::is_due(const Channel::Entry& update, bool is_dammed) const {
  if (updates_.reader->backlog().bytes > limits_.backlog_bytes) return true;
  return !is_dammed && std::ranges::none_of(streams_, [&](const Source& stream) {
    const std::optional<Channel::Entry> event = stream.reader->front().entry;
    return stream.is_dry && event && event->stamp < update.stamp;
  });
}

std::optional<Message> Inbox::take(Source& source) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Message> message = &source == &updates_ ? take_update() : take_event(source);
  source.is_dry = !message;
  return message;
}

std::optional<Message> Inbox::take_event(Source& stream) {
  if (!is_open_ || turn_ != Turn::events) return std::nullopt;
  const Channel::Reader::Front front = stream.reader->front();
  const std::optional<Channel::Entry> update = next_update();
  if (update && (!front.entry || update->stamp < front.entry->stamp)) return std::nullopt;
  if (front.watermark > stream.told && (!front.entry || front.entry->is_end())) {
    stream.told = front.watermark;
    return Message{.is_notice = true, .watermark = front.watermark};
  }
  return front.entry ? std::optional(hand_over(stream, *front.entry)) : std::nullopt;
}

std::optional<Message> Inbox::take_update() {
  const Channel::Reader::Front front = updates_.reader->front();
  if (front.missed > 0)
    throw IoError("the KB has changed too much while this query was not running", "register it again");
  if (turn_ != Turn::updates) return std::nullopt;
  if (!changes_.empty()) {
    updates_.last = std::make_shared<const std::string>(std::move(changes_.front()));
    changes_.pop_front();
    return Message{*updates_.last, updates_.last->size()};
  }
  if (front.entry && has_rested_ && is_due(*front.entry, false)) return hand_over(updates_, *front.entry);
  turn_ = Turn::updates_taken;
  return std::nullopt;
}

Message Inbox::hand_over(Source& source, const Channel::Entry& entry) const {
  source.reader->pass(entry.id, source.state != nullptr);
  source.last = entry.text;
  source.unsaved_bytes += entry.text->size();
  if (source.state != nullptr && source.unsaved_bytes > limits_.backlog_bytes / 2) source.state->request();
  return {*entry.text, entry.text->size()};
}

}  // namespace millrace::serve
