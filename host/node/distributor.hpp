// Gives one stream's events, and the passing of its time, to each query that reads it.
#pragma once

#include <deque>
#include <vector>

#include "host/diagnose/observations.hpp"
#include "host/node/event_reader.hpp"
#include "host/node/partition_clock.hpp"
#include "host/node/silence_meter.hpp"
#include "host/window/scheduler.hpp"

namespace millrace {

// One stream as one query reads it.
class Link {
 public:
  Link(Scheduler& reader, std::size_t stream) : reader_(reader), stream_(stream) {}

  [[nodiscard]] Scheduler& reader() const { return reader_; }
  [[nodiscard]] std::size_t stream() const { return stream_; }

  // The backlog is what the stream has brought that is later than the query's other streams.
  void add_to_backlog(Timestamp time, std::uint64_t bytes);
  void clear_backlog_until(std::optional<Timestamp> time);
  [[nodiscard]] std::uint64_t backlog() const { return backlog_; }

 private:
  Scheduler& reader_;
  std::size_t stream_;
  std::deque<std::pair<Timestamp, std::uint64_t>> arrivals_;
  std::uint64_t backlog_ = 0;
};

class Distributor final : public EventReader {
 public:
  struct Options {
    bool sort = false;
    bool is_input = true;     // As opposed to another query's results.
    bool is_live = false;     // A pipe or an endpoint.
    bool is_results = false;  // Of another node, which moves their time on by itself.
    std::optional<Duration> idle;
    Receiver* receiver = nullptr;
  };

  Distributor(std::string source_name, const ReadOptions& read_options, const Options& options,
              const ReaderContext& context);

  Link& add_reader(Scheduler& reader, std::size_t stream) { return links_.emplace_back(reader, stream); }

  void add_observer(Observations& observer) { observers_.push_back(&observer); }

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override;
  void input_paused() override;
  void input_resumed() override { silence_.resume(); }
  void input_ended() override;

  // No later event has an earlier time.
  void promise(Timestamp time);

  // Lets time pass for an input that is paused.
  void tick(Clock::time_point now);

  // Tells the readers of a silence that has lasted for --idle or longer.
  void idle(Duration silence);

  [[nodiscard]] std::optional<Timestamp> reached() const { return reached_; }
  [[nodiscard]] RunStatus::Input status() const { return {events_, late_, rejected_, reached_}; }
  [[nodiscard]] bool is_live() const { return options_.is_live; }
  [[nodiscard]] bool is_paused() const { return silence_.is_paused(); }
  [[nodiscard]] bool has_ended() const override { return has_ended_; }
  [[nodiscard]] Duration silence() const { return silence_.length(); }
  [[nodiscard]] bool has_partitions() const { return partitions_.is_needed(); }

  void transfer(Archive& archive);

 private:
  void accept(Event event) override;
  void reject(const Fault& fault, const Event& event) override;
  void message_ended() override;
  void take_notice(const Chunk::Notice& notice);
  void see(std::uint32_t partition, Timestamp time);
  void hold_readers();
  bool waits_for_timestamp();
  void report_slow_partition();
  void reach(Timestamp time) { reached_ = std::max(reached_.value_or(time), time); }

  Options options_;
  bool arrival_time_;
  std::deque<Link> links_;
  std::vector<Observations*> observers_;
  std::optional<Timestamp> reached_;
  std::uint64_t events_ = 0;
  std::uint64_t late_ = 0;
  std::uint64_t rejected_ = 0;
  bool has_ended_ = false;
  SilenceMeter silence_;
  PartitionClock partitions_;
  bool has_told_of_partition_ = false;
  bool has_told_of_open_event_ = false;
};

}  // namespace millrace
