// Numbered messages in order, which any number of readers take at their own pace: a stream's events, a query's results,
// or the KB's updates. Each is held once. Any thread may call anything.
//
// A reader either *holds* the channel, so that its writers must wait while that reader's backlog is full, or else
// misses what is more than a backlog behind. So memory is bounded either way.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "host/exec/stats.hpp"
#include "host/serve/channel_files.hpp"
#include "io/timestamp.hpp"

namespace millrace::serve {

struct ChannelLimits {
  std::uint64_t backlog_bytes = std::uint64_t{64} << 20U;
  std::uint64_t history_bytes = std::uint64_t{4} << 20U;  // For readers yet to come. The last message is always kept.
};

class Channel {
 public:
  struct Entry {
    std::uint64_t id = 0;
    std::uint64_t stamp = 0;  // Orders the messages of all channels.
    std::shared_ptr<const std::string> text;
    std::uint64_t bytes_before = 0;
    Clock::time_point arrival;

    [[nodiscard]] bool is_end() const;
  };
  class Reader;

  // With a folder, messages are on disk before anyone sees them, and it starts with those that are there.
  explicit Channel(const ChannelLimits& limits, const std::filesystem::path& folder = {}, std::uint64_t first_id = 1);

  // It never waits for room. The message `#end` is the last.
  void append(std::vector<std::string> texts);
  void promise(Timestamp watermark);

  // Ends it for its readers, but not on disk. Nothing more is appended.
  void close();

  [[nodiscard]] bool is_full() const { return is_full_; }
  bool wait_for_room(Clock::time_point deadline);
  void on_room(std::function<void()> ring);

  [[nodiscard]] std::uint64_t first_id() const { return first_id_; }
  [[nodiscard]] std::uint64_t end() const;

  // For a channel that takes its place. No reader can mistake an id of one for an id of the other.
  [[nodiscard]] std::uint64_t first_id_of_successor() const;

  [[nodiscard]] std::uint64_t start_of_last(std::uint64_t count) const;  // Of those that are kept, without `#end`.
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] std::uint64_t bytes() const;

  // Whether a reader that holds it has little left to take.
  [[nodiscard]] bool has_hungry_reader() const;

 private:
  struct Cursor {
    std::uint64_t next = 0;
    std::uint64_t kept = 0;  // It may ask again for all from here on.
    std::uint64_t missed = 0;
    bool holds = false;
    std::optional<Clock::time_point> full_since;
    std::function<void()> wake;
  };

  void push(std::uint64_t stamp, std::string text);
  [[nodiscard]] std::uint64_t begin() const { return end_ - entries_.size(); }
  [[nodiscard]] std::uint64_t bytes_from(std::uint64_t id) const;
  void settle();
  void wake_readers() const;

  ChannelLimits limits_;
  std::uint64_t first_id_;
  std::mutex writing_;  // Is taken first, and is held while the disk works.
  std::optional<ChannelFiles> files_;
  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  std::function<void()> on_room_;
  std::deque<Entry> entries_;
  std::uint64_t end_ = first_id_;
  std::uint64_t total_bytes_ = 0;
  std::optional<Timestamp> watermark_;
  std::list<Cursor> cursors_;
  bool is_closed_ = false;
  std::atomic<bool> is_full_ = false;
};

class Channel::Reader {
 public:
  struct Front {
    std::optional<Entry> entry;
    std::optional<Timestamp> watermark;  // Holds after all entries that there are.
    bool is_closed = false;
    std::uint64_t missed = 0;
  };
  struct Backlog {
    std::uint64_t bytes = 0;
    Clock::duration age{};
    Clock::duration full_for{};  // Since it filled, if it has not been half empty since.
    std::uint64_t missed = 0;
  };

  // It does not hold the channel at first.
  Reader(std::shared_ptr<Channel> channel, std::uint64_t next);
  ~Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // `wake` is called under the channel's lock.
  void on_news(std::function<void()> wake);
  void hold(bool holds);

  [[nodiscard]] Front front() const;
  [[nodiscard]] Backlog backlog() const;
  [[nodiscard]] std::uint64_t next() const;
  [[nodiscard]] Channel& channel() const { return *channel_; }

  // Moves past an entry. If it `may_return`, that stays in the channel until release().
  void pass(std::uint64_t id, bool may_return = false);
  void release(std::uint64_t before);

  // What is no longer there counts as missed.
  void go_to(std::uint64_t next);

 private:
  std::shared_ptr<Channel> channel_;
  std::list<Cursor>::iterator cursor_;
};

}  // namespace millrace::serve
