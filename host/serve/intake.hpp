// Turns what is posted to a stream, in any syntax or through a mapping, into one checked message of N-Quads. So it is
// parsed and mapped once however many queries read it, and each of those reads it on its fastest path.
#pragma once

#include <atomic>
#include <mutex>

#include "host/node/options.hpp"
#include "io/read/chunk_source.hpp"
#include "io/read/event.hpp"

namespace millrace::serve {

class Intake {
 public:
  struct Parsed {
    std::vector<Event> events;  // In order of time, with the heartbeats.
    std::vector<Error> warnings;
    std::size_t body_bytes = 0;
  };

  // Throws if the mapping is bad.
  Intake(const StreamOptions& stream, bool arrival_time, const Limits& limits);

  // Any thread may call these two. They throw at the first fault.
  Parsed parse(const Message& body);
  std::string write(const Parsed& parsed, std::optional<Timestamp> arrival);

  // How queries are to read what it writes.
  [[nodiscard]] StreamOptions reading() const;

 private:
  class Slot;

  void append_term(std::string_view term, std::string& out) const;
  void append_event(const Event& event, std::optional<Timestamp> arrival, std::string& out);

  std::optional<Duration> max_ahead_;
  TripleFilter everything_;
  ReadOptions options_;
  std::string tag_;  // Keeps blank nodes apart from those of an earlier process.
  std::atomic<std::uint64_t> plain_events_ = 0;
  std::mutex mutex_;
  std::shared_ptr<Slot> slot_;
  std::unique_ptr<ChunkSource> source_;
  std::unique_ptr<Workbench> spare_bench_;
};

// A message that it writes may be this many times Limits::message_bytes.
inline constexpr std::uint64_t intake_growth = 4;

}  // namespace millrace::serve
