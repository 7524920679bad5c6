// A query's readers of its streams and of the KB's updates, as the receivers of its run.
//
// An update takes effect between the messages that came before it and those that came after. So it is handed over only
// when the run is at rest with all of the first, and the others wait until the run is at rest again.
#pragma once

#include "host/serve/channel.hpp"
#include "io/state/bell.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace::serve {

class Inbox {
 public:
  explicit Inbox(const ChannelLimits& limits) : limits_(limits) {}

  // Before a run. `changes` make the KB's files into the KB as it was before `next`.
  void add_stream(std::shared_ptr<Channel> channel, std::uint64_t next);
  void follow_updates(std::shared_ptr<Channel> channel, std::uint64_t next, std::vector<std::string> changes);

  // For a run, which they must not outlive.
  std::unique_ptr<Receiver> open_stream(std::size_t stream, const Endpoint& endpoint);
  std::unique_ptr<Receiver> open_updates(const Endpoint& endpoint);
  void note_rest(bool is_dammed);

  // Only while it is open does it give events.
  void set_open(bool is_open, bool holds_streams);

  [[nodiscard]] std::vector<Channel::Reader::Backlog> backlogs() const;  // By stream.

 private:
  class Tap;

  struct Source {
    Bell bell;
    std::optional<Channel::Reader> reader;
    std::shared_ptr<const std::string> last;  // What the run is reading.
    std::optional<Timestamp> told;
    State* state = nullptr;
    std::uint64_t unsaved_bytes = 0;
    bool is_dry = false;  // The run got nothing when it last asked, or has yet to ask.
  };

  enum class Turn : std::uint8_t { events, updates, updates_taken };

  std::unique_ptr<Receiver> open(Source& source, const Endpoint& endpoint);
  void transfer(Source& source, Archive& archive);
  std::optional<Message> take(Source& source);
  std::optional<Message> take_event(Source& stream);
  std::optional<Message> take_update();
  Message hand_over(Source& source, const Channel::Entry& entry) const;
  [[nodiscard]] std::optional<Channel::Entry> next_update() const;
  [[nodiscard]] bool is_due(const Channel::Entry& update, bool is_dammed) const;

  ChannelLimits limits_;
  mutable std::mutex mutex_;
  std::deque<Source> streams_;
  Source updates_;
  std::deque<std::string> changes_;
  Turn turn_ = Turn::updates;
  bool has_rested_ = false;  // A checkpoint may hold windows that have closed, and they go before any update.
  bool is_open_ = false;
};

}  // namespace millrace::serve
