// The queries of a run and the streams between them, as the pipeline's work: what runs next, and what is read next.
//
// Wherever streams are merged, in a query or in a sink, one of them is *awaited* and the others build up a backlog.
// An input or a query is *ahead* if its backlog there is large, or if one of its readers is ahead. It then rests,
// unless all else stands still and something awaits it. That keeps the streams in step, and cannot deadlock.
//
// A query whose link or topic is full, or that feeds one that is stuck, *rests*. Once it has a full batch that it
// cannot run it is *stuck*, and what feeds it is *dammed*: that is not read or run, whatever awaits it.
#pragma once

#include <deque>
#include <vector>

#include "host/node/connections.hpp"
#include "host/node/distributor.hpp"
#include "host/node/stream_operator.hpp"
#include "host/node/update_feed.hpp"
#include "host/node/wiring.hpp"

namespace millrace {

class Dataflow final : public Work {
 public:
  struct Input {
    Distributor& distributor;
    const Sender* relay = nullptr;
  };

  struct Query {
    StreamOperator& stream_operator;
    Distributor* results = nullptr;  // Null if no query reads them.
  };

  struct Options {
    std::uint64_t backlog_bytes = 0;
    std::optional<Duration> idle;
    bool arrival_time = false;
    Watcher* watcher = nullptr;
    std::function<void()> on_rest = [] {};
  };

  // `inputs` and `queries` are numbered as in `wiring`. The KB's `updates`, if any, are the input after those.
  Dataflow(const Wiring& wiring, const std::vector<Input>& inputs, UpdateFeed* updates,
           const std::vector<Query>& queries, const Options& options, const Budget& held, Connections& connections,
           Log& log);

  Job next_job(Lull lull) override;
  std::optional<std::size_t> next_input(std::span<const std::size_t> ready, Lull lull) override;
  [[nodiscard]] bool needs(std::size_t input) const override;
  [[nodiscard]] bool is_crowded() const override { return held_.used() > held_.limit() / 2; }
  [[nodiscard]] std::optional<Clock::duration> tick_interval() const override;
  void tick(Clock::time_point now) override;
  [[nodiscard]] Bell* bell() const override { return bell_; }
  [[nodiscard]] bool waits_for_others() const override;
  void rest() override;
  void wind_down() override { is_winding_down_ = true; }
  [[nodiscard]] bool wants_halt() const override { return state_ != nullptr && state_->is_due(); }
  void halt() override;

  // To the watcher, if there is one.
  void show_status();

  // Every query has handed on its last result.
  [[nodiscard]] bool is_finished() const;

 private:
  // An input or a query. Its flags are as of the last survey().
  struct Producer {
    Distributor* distributor = nullptr;
    const Sender* relay = nullptr;
    bool is_dammed = false;
    bool is_awaited = false;
    bool is_ahead = false;
    bool is_pressed = false;  // Something that awaits it has a large backlog.
    Duration silence{0};      // Of all the inputs behind it, as of the last tick.
  };

  struct Edge {
    const std::string& name;
    Producer& producer;
    Link& link;
    std::optional<std::size_t> query;  // The producer's place in `stages_`, if it has one.
    Duration told_silence{0};
  };

  struct Stage : Producer {
    std::size_t number = 0;  // In the wiring.
    StreamOperator* stream_operator = nullptr;
    std::vector<Edge> edges;               // By stream.
    const Distributor* awaited = nullptr;  // The input that it waits for in the end, if any.
    bool is_busy = false;                  // It, or a query on the way from that input.
    bool is_held_up = false;               // By an update of the KB, with a full batch.
  };

  [[nodiscard]] bool clock_moves_time() const { return options_.idle || options_.arrival_time; }
  [[nodiscard]] Standing standing_of(const Stage& stage) const;
  std::optional<std::size_t> choose_input(std::span<const std::size_t> ready, Lull lull);
  void pass_on_results();
  void survey();
  void survey_sinks(Stage& stage) const;
  [[nodiscard]] bool heeds_dams() const { return state_ != nullptr || !is_winding_down_; }
  void trace_awaited_input(Stage& stage) const;
  void survey_merges(Stage& stage) const;
  [[nodiscard]] bool pushes_back() const;
  [[nodiscard]] std::optional<Duration> longest_awaited_silence() const;
  void spread_idleness(Stage& stage) const;
  void report_stall(Stage& stage);
  void report_wait_for_updates();
  [[nodiscard]] bool awaits_updates() const;
  [[nodiscard]] bool is_drained() const;

  Options options_;
  const Budget& held_;
  State* state_;
  Bell* bell_;
  Log& log_;
  std::deque<Producer> inputs_;
  UpdateFeed* updates_;
  Duration told_silence_of_updates_{0};
  std::deque<Stage> stages_;  // Each after those that it reads.
  std::size_t last_input_ = 0;
  std::uint64_t ticks_ = 0;
  RunStatus status_;
  Clock::time_point next_status_;
  bool merges_ = false;
  bool is_winding_down_ = false;
};

}  // namespace millrace
