#include "host/node/dataflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace millrace {
namespace {

using namespace std::chrono_literals;

// The lengths of an awaited input's silence after which the node acts.
constexpr Duration read_on_after = 100ms;  // Its producer may be stuck in sending to another input.
constexpr Duration excuse_after = 1s;      // The other queries of a shared sink go on.
constexpr Duration report_after = 2s;

constexpr Duration clock_resolution = 20ms;  // Where the clock closes windows.
constexpr Duration status_interval = 100ms;
constexpr std::uint64_t ticks_per_heartbeat = 10;

}  // namespace

Dataflow::Dataflow(const Wiring& wiring, const std::vector<Input>& inputs, UpdateFeed* updates,
                   const std::vector<Query>& queries, const Options& options, const Budget& held,
                   Connections& connections, Log& log)
    : options_(options),
      held_(held),
      state_(connections.state()),
      bell_(options.watcher != nullptr ? &connections.use_bell() : connections.bell_in_use()),
      log_(log),
      updates_(updates) {
  for (const Input& input : inputs) {
    inputs_.push_back({&input.distributor, input.relay});
    merges_ = merges_ || input.distributor.has_partitions();
  }
  std::vector<std::size_t> places(queries.size());
  for (const std::size_t query : wiring.order) {
    places[query] = stages_.size();
    Stage& stage = stages_.emplace_back();
    stage.number = query;
    stage.distributor = queries[query].results;
    stage.stream_operator = &queries[query].stream_operator;
    for (const Wiring::Stream& stream : wiring.queries[query].streams) {
      const auto upstream = stream.is_input ? std::nullopt : std::optional(places[stream.origin]);
      Producer& producer = upstream ? stages_[*upstream] : inputs_[stream.origin];
      Link& link = producer.distributor->add_reader(stage.stream_operator->windows(), stage.edges.size());
      producer.distributor->add_observer(stage.stream_operator->observations());
      stage.edges.push_back({stream.name, producer, link, upstream});
    }
    merges_ = merges_ || stage.edges.size() > 1 || stage.stream_operator->destinations().has_outlet(&Outlet::is_shared);
  }
}

// The last queries go first, so that results do not pile up on their way.
Job Dataflow::next_job(Lull lull) {
  pass_on_results();
  if (options_.watcher != nullptr && Clock::now() >= next_status_) show_status();
  survey();
  for (Stage& stage : std::views::reverse(stages_)) {
    const bool is_forced = lull == Lull::last_call || (lull == Lull::standstill && stage.is_awaited && !pushes_back());
    if (is_winding_down_ && state_ != nullptr && stage.stream_operator->is_dealt()) {
      if (Job job = stage.stream_operator->next_job_with_workers()) return job;
      continue;
    }
    if (stage.is_dammed || (stage.is_ahead && !is_forced)) continue;
    const bool is_paused = stage.awaited != nullptr && stage.awaited->is_paused();
    const bool now = lull != Lull::none || stage.awaited == nullptr || is_paused || stage.is_pressed || is_crowded();
    Job job = stage.stream_operator->next_job(now, is_paused ? standing_of(stage) : Standing{});
    if (job && state_ != nullptr) state_->note_change();
    if (job) return job;
  }
  return {};
}

// Of a stage whose awaited input is paused.
Standing Dataflow::standing_of(const Stage& stage) const {
  const Duration silence = stage.awaited->silence();
  return {.wants_heartbeat = !clock_moves_time() || silence == Duration(0) || ticks_ % ticks_per_heartbeat == 0,
          .is_excused = !stage.is_busy && silence >= excuse_after};
}

std::optional<std::size_t> Dataflow::next_input(std::span<const std::size_t> ready, Lull lull) {
  const std::optional<std::size_t> input = choose_input(ready, lull);
  if (input && state_ != nullptr) state_->note_change();
  return input;
}

// Awaited inputs go first, each in its turn.
std::optional<std::size_t> Dataflow::choose_input(std::span<const std::size_t> ready, Lull lull) {
  survey();
  if (ready.back() == inputs_.size()) {
    if (is_drained()) updates_->drop_readers();
    if (needs(ready.back()) && (awaits_updates() || updates_->is_read_ahead())) return ready.back();
    ready = ready.first(ready.size() - 1);
  }
  const auto may_read = [&](std::size_t number) {
    const Producer& input = inputs_[number];
    if (input.is_dammed) return false;
    if (!input.is_ahead) return input.is_awaited || !is_crowded();
    if (lull == Lull::none || pushes_back()) return false;
    return input.is_awaited || (input.distributor->is_live() && longest_awaited_silence() >= read_on_after);
  };
  auto allowed = ready | std::views::filter(may_read);
  if (allowed.empty()) return std::nullopt;
  last_input_ = std::ranges::min(
      allowed, {}, [&](std::size_t number) { return std::pair(!inputs_[number].is_awaited, number <= last_input_); });
  return last_input_;
}

// A file of updates is read to its end, so that every run finds the same faults in it.
bool Dataflow::needs(std::size_t input) const {
  return input < inputs_.size() || !updates_->options().is_live || !is_drained();
}

bool Dataflow::awaits_updates() const {
  return std::ranges::any_of(stages_, &StreamOperator::awaits_updates, &Stage::stream_operator);
}

bool Dataflow::is_drained() const {
  return std::ranges::all_of(stages_, [](const Stage& stage) { return stage.stream_operator->windows().is_drained(); });
}

bool Dataflow::is_finished() const {
  return std::ranges::all_of(stages_, &StreamOperator::is_finished, &Stage::stream_operator);
}

// A stop waits for commands, but not for other processes. With state, what is left stays in the checkpoint.
bool Dataflow::waits_for_others() const {
  return std::ranges::any_of(stages_, [&](const Stage& stage) {
    const StreamOperator& own = *stage.stream_operator;
    return is_winding_down_ ? own.awaits_command() : own.awaits_workers() || (stage.is_dammed && !own.is_finished());
  });
}

void Dataflow::rest() {
  options_.on_rest();
  show_status();
  if (options_.watcher != nullptr) options_.watcher->rest();
}

void Dataflow::show_status() {
  if (options_.watcher == nullptr) return;
  status_.inputs.clear();
  for (const Producer& input : inputs_) status_.inputs.push_back(input.distributor->status());
  status_.queries.resize(stages_.size());
  for (const Stage& stage : stages_) status_.queries[stage.number] = stage.stream_operator->status();
  status_.held_bytes = held_.used();
  options_.watcher->observe(status_);
  next_status_ = Clock::now() + status_interval;
}

void Dataflow::halt() {
  pass_on_results();
  state_->take();
}

void Dataflow::pass_on_results() {
  for (const Stage& stage : stages_) {
    if (stage.distributor == nullptr) continue;
    for (Delivery& delivery : stage.stream_operator->take_feed()) {
      for (std::shared_ptr<Chunk>& chunk : delivery.chunks) stage.distributor->consume(std::move(chunk), std::nullopt);
      if (!delivery.standing) continue;
      if (delivery.standing->watermark) stage.distributor->promise(*delivery.standing->watermark);
      if (delivery.standing->is_finished) stage.distributor->input_ended();
    }
  }
}

void Dataflow::survey() {
  for (Producer& input : inputs_) {
    input.is_awaited = input.is_ahead = input.is_pressed = false;
    input.is_dammed = input.relay != nullptr && input.relay->is_full();
  }
  for (Stage& stage : stages_) {
    trace_awaited_input(stage);
    survey_sinks(stage);
    stage.is_held_up = stage.stream_operator->is_held_up();
  }
  for (Stage& stage : std::views::reverse(stages_)) survey_merges(stage);
}

void Dataflow::survey_sinks(Stage& stage) const {
  stage.is_awaited = stage.is_ahead = stage.is_pressed = stage.is_dammed = false;
  for (const Target& target : stage.stream_operator->destinations().targets) {
    const std::uint64_t backlog = target.outlet->backlog(target.seat);
    stage.is_awaited = stage.is_awaited || backlog == 0;
    stage.is_ahead = stage.is_ahead || backlog > options_.backlog_bytes;
    stage.is_pressed = stage.is_pressed || (backlog == 0 && target.outlet->largest_backlog() > options_.backlog_bytes);
    stage.is_dammed = stage.is_dammed || (heeds_dams() && target.outlet->is_full());
  }
}

void Dataflow::trace_awaited_input(Stage& stage) const {
  stage.awaited = nullptr;
  stage.is_busy = stage.stream_operator->is_busy();
  const std::optional<std::size_t> laggard = stage.stream_operator->windows().laggard();
  if (!laggard) return;
  const Edge& edge = stage.edges[*laggard];
  stage.awaited = edge.query ? stages_[*edge.query].awaited : edge.producer.distributor;
  stage.is_busy = stage.is_busy || (edge.query && stages_[*edge.query].is_busy);
}

// Passes the stage's flags on to its producers.
void Dataflow::survey_merges(Stage& stage) const {
  const Scheduler& windows = stage.stream_operator->windows();
  const std::optional<std::size_t> laggard = windows.laggard();
  const std::optional<Timestamp> merged =
      laggard ? std::max(stage.edges[*laggard].producer.distributor->reached(), windows.output_watermark())
              : Timestamp::max();
  const StreamOperator& own = *stage.stream_operator;
  const bool is_stuck = heeds_dams() && (stage.is_dammed || !own.has_room()) && own.has_full_batch();
  bool has_backlog = false;
  for (const Edge& edge : stage.edges) {
    edge.producer.is_dammed = edge.producer.is_dammed || is_stuck;
    edge.link.clear_backlog_until(merged);
    const bool is_large = edge.link.backlog() > options_.backlog_bytes;
    edge.producer.is_ahead = edge.producer.is_ahead || is_large || stage.is_ahead || stage.is_held_up;
    has_backlog = has_backlog || is_large;
  }
  if (!laggard || stage.is_held_up) return;
  Producer& awaited = stage.edges[*laggard].producer;
  awaited.is_awaited = awaited.is_awaited || stage.is_awaited;
  awaited.is_pressed = awaited.is_pressed || stage.is_pressed || has_backlog;
}

// Memory is short, and a silent input may yet release it.
bool Dataflow::pushes_back() const { return is_crowded() && longest_awaited_silence(); }

std::optional<Duration> Dataflow::longest_awaited_silence() const {
  std::optional<Duration> longest;
  if (awaits_updates() && updates_->silence().is_paused()) longest = updates_->silence().length();
  for (const Producer& input : inputs_) {
    if (input.is_awaited && input.distributor->is_paused())
      longest = std::max(longest.value_or(Duration(0)), input.distributor->silence());
    if (input.is_awaited && input.is_dammed && input.is_pressed)
      longest = std::max(longest.value_or(Duration(0)), read_on_after);
  }
  return longest;
}

std::optional<Clock::duration> Dataflow::tick_interval() const {
  if (clock_moves_time()) return clock_resolution;
  return merges_ || updates_ != nullptr ? std::optional(read_on_after) : std::nullopt;
}

void Dataflow::tick(Clock::time_point now) {
  ++ticks_;
  for (Producer& input : inputs_) {
    input.distributor->tick(now);
    input.silence = input.distributor->has_ended() ? Duration::max() : input.distributor->silence();
  }
  if (updates_ != nullptr) updates_->tick(now);
  pass_on_results();
  survey();
  for (Stage& stage : stages_) {
    spread_idleness(stage);
    report_stall(stage);
  }
  report_wait_for_updates();
}

// A query whose inputs have never spoken has no watermark to pass on, so its stream is idle when they are.
void Dataflow::spread_idleness(Stage& stage) const {
  stage.silence = Duration::max();
  for (const Edge& edge : stage.edges) stage.silence = std::min(stage.silence, edge.producer.silence);
  const bool is_idle = options_.idle && stage.silence >= std::max(*options_.idle, Duration(1)) &&
                       stage.silence != Duration::max() && !stage.stream_operator->is_busy();
  if (is_idle && stage.distributor != nullptr && !stage.distributor->reached()) stage.distributor->idle(stage.silence);
}

// A stream that is merely slow would be reported for ever, so each silence must be twice as long as the last.
void Dataflow::report_stall(Stage& stage) {
  const std::optional<std::size_t> stream = stage.stream_operator->windows().waits_for();
  if (!stream || stage.awaited == nullptr || stage.is_busy || clock_moves_time()) return;
  Edge& edge = stage.edges[*stream];
  const Duration silence = stage.awaited->silence();
  if (silence < std::max(report_after, edge.told_silence * 2)) return;
  edge.told_silence = silence;
  log_.note(
      fmt::format("{} waits for the stream {}: nothing has come from {} for {}s; --idle DURATION goes on without it",
                  stage.stream_operator->query().source, edge.name, stage.awaited->source_name(),
                  std::chrono::floor<std::chrono::seconds>(silence).count()));
}

void Dataflow::report_wait_for_updates() {
  if (!awaits_updates() || clock_moves_time()) return;
  const Duration silence = updates_->silence().length();
  if (silence < std::max(report_after, told_silence_of_updates_ * 2)) return;
  told_silence_of_updates_ = silence;
  log_.note(
      fmt::format("results wait for the KB's updates: nothing has come from {} for {}s; send a later H time, "
                  "or go on without it by --no-kb-wait",
                  updates_->options().source_name, std::chrono::floor<std::chrono::seconds>(silence).count()));
}

}  // namespace millrace
