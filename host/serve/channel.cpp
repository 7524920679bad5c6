#include "host/serve/channel.hpp"

#include <algorithm>

#include "io/transport/transport.hpp"

namespace millrace::serve {
namespace {

constexpr std::uint64_t entry_overhead_bytes = 128;

std::atomic<std::uint64_t> last_stamp = 0;

}  // namespace

bool Channel::Entry::is_end() const { return *text == end_message; }

Channel::Channel(const ChannelLimits& limits, const std::filesystem::path& folder, std::uint64_t first_id)
    : limits_(limits), first_id_(first_id) {
  if (folder.empty()) return;
  files_.emplace(folder, [this](std::uint64_t id, std::uint64_t stamp, std::string_view text) {
    end_ = id;
    push(stamp, std::string(text));
    for (std::uint64_t last = last_stamp; last < stamp && !last_stamp.compare_exchange_weak(last, stamp);) {
    }
  });
}

void Channel::push(std::uint64_t stamp, std::string text) {
  if (text.capacity() > text.size() + (text.size() / 4)) text.shrink_to_fit();
  const std::uint64_t before = std::exchange(total_bytes_, total_bytes_ + text.capacity() + entry_overhead_bytes);
  entries_.push_back({end_++, stamp, std::make_shared<const std::string>(std::move(text)), before, Clock::now()});
}

void Channel::append(std::vector<std::string> texts) {
  const std::scoped_lock writing(writing_);
  if (texts.empty() || has_ended()) return;
  const std::uint64_t stamp = ++last_stamp;
  if (files_) files_->append(end(), stamp, texts);
  std::unique_lock lock(mutex_);
  for (std::string& text : texts) push(stamp, std::move(text));
  settle();
  wake_readers();
  const std::uint64_t first = begin();
  lock.unlock();
  if (files_) files_->forget_before(first);
}

void Channel::promise(Timestamp watermark) {
  const std::scoped_lock lock(mutex_);
  if (watermark <= watermark_) return;
  watermark_ = watermark;
  wake_readers();
}

void Channel::close() {
  const std::scoped_lock lock(writing_, mutex_);
  is_closed_ = true;
  wake_readers();
  has_room_.notify_all();
}

void Channel::wake_readers() const {
  for (const Cursor& cursor : cursors_) {
    if (cursor.wake) cursor.wake();
  }
}

std::uint64_t Channel::bytes_from(std::uint64_t id) const {
  return id >= end_ || entries_.empty() ? 0 : total_bytes_ - entries_[std::max(id, begin()) - begin()].bytes_before;
}

// A reader that does not hold the channel gets twice the room, so that one which was full misses nothing at once.
void Channel::settle() {
  std::uint64_t needed = end_;
  bool is_full = false;
  for (Cursor& cursor : cursors_) {
    for (; !cursor.holds && bytes_from(cursor.next + 1) > limits_.backlog_bytes * 2; ++cursor.missed)
      cursor.kept = ++cursor.next;
    needed = std::min(needed, cursor.kept);
    const std::uint64_t backlog = cursor.holds ? bytes_from(cursor.next) : 0;
    is_full = is_full || backlog > limits_.backlog_bytes;
    if (backlog > limits_.backlog_bytes && !cursor.full_since) cursor.full_since = Clock::now();
    if (backlog <= limits_.backlog_bytes / 2) cursor.full_since.reset();
  }
  while (entries_.size() > 1 && begin() < needed && bytes_from(begin()) > limits_.history_bytes &&
         !entries_[1].is_end())
    entries_.pop_front();
  if (!is_full_.exchange(is_full) || is_full) return;
  has_room_.notify_all();
  if (on_room_) on_room_();
}

bool Channel::wait_for_room(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return has_room_.wait_until(lock, deadline, [&] { return !is_full_ || is_closed_; });
}

void Channel::on_room(std::function<void()> ring) {
  const std::scoped_lock lock(mutex_);
  on_room_ = std::move(ring);
}

std::uint64_t Channel::end() const {
  const std::scoped_lock lock(mutex_);
  return end_;
}

// It may yet get more messages, until its successor is ready.
std::uint64_t Channel::first_id_of_successor() const {
  constexpr std::uint64_t step = 1'000'000'000;
  return ((((end() + (step / 2)) / step) + 1) * step) + 1;
}

std::uint64_t Channel::start_of_last(std::uint64_t count) const {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t end = end_ - (!entries_.empty() && entries_.back().is_end() ? 1 : 0);
  return end - std::min(count, end - begin());
}

bool Channel::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return is_closed_ || (!entries_.empty() && entries_.back().is_end());
}

std::uint64_t Channel::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_from(begin());
}

bool Channel::has_hungry_reader() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(cursors_, [](const Cursor& cursor) { return cursor.holds && !cursor.full_since; });
}

Channel::Reader::Reader(std::shared_ptr<Channel> channel, std::uint64_t next) : channel_(std::move(channel)) {
  const std::scoped_lock lock(channel_->mutex_);
  const std::uint64_t start = std::clamp(next, channel_->begin(), channel_->end_);
  cursor_ = channel_->cursors_.insert(channel_->cursors_.end(), {start, start, start - std::min(start, next)});
}

Channel::Reader::~Reader() {
  const std::scoped_lock lock(channel_->mutex_);
  const bool has_held = cursor_->holds;
  channel_->cursors_.erase(cursor_);
  if (has_held) channel_->settle();
}

void Channel::Reader::on_news(std::function<void()> wake) {
  const std::scoped_lock lock(channel_->mutex_);
  cursor_->wake = std::move(wake);
}

void Channel::Reader::hold(bool holds) {
  const std::scoped_lock lock(channel_->mutex_);
  if (std::exchange(cursor_->holds, holds) != holds) channel_->settle();
}

Channel::Reader::Front Channel::Reader::front() const {
  const Channel& own = *channel_;
  const std::scoped_lock lock(own.mutex_);
  Front front{.watermark = own.watermark_, .is_closed = own.is_closed_, .missed = cursor_->missed};
  if (cursor_->next < own.end_) front.entry = own.entries_[cursor_->next - own.begin()];
  return front;
}

Channel::Reader::Backlog Channel::Reader::backlog() const {
  const Channel& own = *channel_;
  const std::scoped_lock lock(own.mutex_);
  const Clock::time_point now = Clock::now();
  const Clock::time_point oldest = cursor_->next < own.end_ ? own.entries_[cursor_->next - own.begin()].arrival : now;
  return {own.bytes_from(cursor_->next), now - oldest, now - cursor_->full_since.value_or(now), cursor_->missed};
}

std::uint64_t Channel::Reader::next() const {
  const std::scoped_lock lock(channel_->mutex_);
  return cursor_->next;
}

// It may have been moved past that entry since it saw it, which then was not missed after all.
void Channel::Reader::pass(std::uint64_t id, bool may_return) {
  const std::scoped_lock lock(channel_->mutex_);
  if (cursor_->next > id) {
    --cursor_->missed;
    return;
  }
  cursor_->next = id + 1;
  if (!may_return) cursor_->kept = cursor_->next;
  if (cursor_->holds && cursor_->full_since) channel_->settle();
}

void Channel::Reader::release(std::uint64_t before) {
  const std::scoped_lock lock(channel_->mutex_);
  cursor_->kept = std::max(cursor_->kept, before);
}

void Channel::Reader::go_to(std::uint64_t next) {
  const std::scoped_lock lock(channel_->mutex_);
  cursor_->next = cursor_->kept = std::clamp(next, channel_->begin(), channel_->end_);
  cursor_->missed = cursor_->next - std::min(cursor_->next, next);
}

}  // namespace millrace::serve
