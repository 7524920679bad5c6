// A stream of the server: one that clients feed, or the results of a query. Any thread may call it.
#pragma once

#include "host/serve/definitions.hpp"
#include "host/serve/intake.hpp"
#include "host/serve/options.hpp"

namespace millrace::serve {

std::vector<std::string> stream_setting_names(bool has_mapping);

class Stream {
 public:
  struct Counts {
    std::uint64_t events = 0;
    std::uint64_t triples = 0;
    std::uint64_t rejected = 0;
    std::optional<Timestamp> latest;
    std::deque<std::string> notes;  // The latest warnings.
  };

  // One that is fed. Throws if the definition is bad. It needs a channel before it is used.
  Stream(StreamDefinition definition, const RegistryOptions& options);
  void set_channel(std::shared_ptr<Channel> channel) { channel_ = std::move(channel); }

  // Whether the readers of that one could not tell if this took over its channel.
  [[nodiscard]] bool can_follow(const Stream& other) const;

  // One that something else fills. `producer` is a query's name, or empty.
  Stream(std::string iri, std::string producer, std::shared_ptr<Channel> channel);

  [[nodiscard]] const StreamDefinition& definition() const { return definition_; }
  [[nodiscard]] const std::string& iri() const { return definition_.iri; }
  [[nodiscard]] const std::string& producer() const { return producer_; }
  [[nodiscard]] const std::shared_ptr<Channel>& channel() const { return channel_; }
  [[nodiscard]] StreamOptions reading() const;

  // Takes all of the message's events or none, and returns their counts. It waits for room until the deadline.
  Counts post(const Message& message, Clock::time_point deadline);

  // For a server that is stopping.
  void refuse_posts();

  // Lets time pass, if it is the clock that gives it.
  void tick();

  [[nodiscard]] Counts counts() const;
  void set_counts(const Counts& counts);

 private:
  void require_open() const;
  Counts add(const Message& body);
  Timestamp read_clock();

  StreamDefinition definition_;
  std::string producer_;
  bool arrival_time_ = false;
  std::optional<Intake> intake_;
  std::shared_ptr<Channel> channel_;
  std::mutex appending_;
  Timestamp clock_ = Timestamp::min();
  std::atomic<bool> is_refusing_ = false;
  mutable std::mutex counting_;
  Counts counts_;
};

}  // namespace millrace::serve
