#include "host/node/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/node/identity.hpp"
#include "host/node/inputs.hpp"
#include "host/node/run_files.hpp"
#include "host/node/sinks.hpp"
#include "host/node/steps.hpp"
#include "io/text/byte_source.hpp"

namespace millrace {
namespace {

std::string describe(const Scheduler::Open& open) {
  return fmt::format("{} open window{}, with {} event{} from {} to {}", open.windows, open.windows == 1 ? "" : "s",
                     open.events, open.events == 1 ? "" : "s", format_timestamp(open.from), format_timestamp(open.to));
}

class Run {
 public:
  // Checks all that it can before anything is overwritten.
  Run(RunOptions options, Log& log, Stop& stop)
      : options_(std::move(options)),
        log_(log),
        stop_(stop),
        held_(options_.resources.memory_bytes),
        held_updates_(options_.resources.memory_bytes),
        wiring_(wire(options_.operators, options_.streams, options_.outputs, options_.default_output)) {
    sinks_.emplace(wiring_, options_.operators);
    tap_wiring_.queries = wiring_.queries;
    for (const OutputOptions& tap : options_.taps) tap_wiring_.sinks.push_back({tap, {tap_wiring_.sinks.size()}});
    taps_.emplace(tap_wiring_, options_.operators);
    for (const Operator& own : options_.operators) queries_.emplace_back(own, options_, log);
    settle_files(options_, wiring_, queries_, log);
    std::ranges::for_each(queries_, &RunningQuery::choose_backend);
    connections_.emplace(options_.transport, options_.state, &held_, log, stop);
    if (state() != nullptr) {
      keep_facts(*state(), facts_of(options_, wiring_));
      keep_queries(*state(), options_);
      keep_kb_files(*state(), kb_files_of(queries_), log);
      if (!is_repeatable(options_, wiring_)) state()->set_unrepeatable();
    }
    inputs_.emplace(options_, wiring_, queries_, *connections_, log);
  }

  void run() {
    std::optional<OutputFile> stats_file;
    if (!options_.stats_path.empty()) stats_file.emplace(options_.stats_path);
    Steps steps;
    steps.attempt([&] {
      try {
        const StageTimer timer(stats_, Stage::total);
        if (connections_->is_finished()) {
          for (const Wiring::Sink& sink : wiring_.sinks) connections_->warn_if_missing(sink.options.sink);
          return;
        }
        listen();  // Before the KB, so that a bad address shows at once and peers can connect meanwhile.
        load_datasets();
        stream();
      } catch (const Interrupted&) {
        log_.note("stopped; no window was open");
      }
    });
    if (state() != nullptr) stats_.checkpoints = state()->checkpoints();
    if (stats_file) {
      stats_file->write(stats_.json());
      stats_file->close();
    }
    steps.rethrow();
  }

 private:
  State* state() { return connections_->state(); }

  // Sinks go first, as a source may wait for a topic that another node's sink makes.
  void listen() {
    sinks_->listen(*connections_, state());
    taps_->listen(*connections_, nullptr);
    inputs_->listen();
    for (RunningQuery& query : queries_) query.listen(*connections_);
    connections_->guard_replay([&] { return checksums_of_kb(queries_); });
  }

  void load_datasets() {
    const StageTimer timer(stats_, Stage::load_kb);
    for (std::size_t number = 0; number < queries_.size(); ++number)
      queries_[number].load_dataset(stop_, stats_, state(), fmt::format("query {} updates", number + 1));
  }

  void stream() {
    const StageTimer timer(stats_, Stage::stream);
    const RunningQuery& strongest = *std::ranges::max_element(queries_, {}, [](const RunningQuery& query) {
      return query.backend() == BackendChoice::gpu ? 2 : query.backend() == BackendChoice::cpu ? 0 : 1;
    });
    const Pace pace = strongest.pace();
    const TextMemories gpus = make_text_memories(strongest.backend(), options_.resources.memory_bytes, pace.threads);
    for (RunningQuery& query : queries_) query.prepare(gpus);
    rejects_.emplace(options_.rejects_path, log_, stats_, state(), options_.watcher);
    const ReaderContext context{held_, *rejects_, log_, stats_};
    inputs_->open(context, held_updates_, gpus, pace, stop_);
    Dataflow dataflow(
        wiring_, inputs_->for_dataflow(), inputs_->updates(), start_queries(context),
        {pace.backlog_bytes, options_.idle, options_.arrival_time, options_.watcher, [this] { diagnose(); }}, held_,
        *connections_, log_);
    sinks_->open();
    rejects_->open();
    if (state() != nullptr && state()->is_resumed()) log_.note_files("resuming from " + state()->path());
    connections_->begin();

    std::vector<Stats> thread_stats(pace.threads);
    Steps steps;
    bool complete = false;
    steps.attempt([&] { complete = run_pipeline(inputs_->for_pipeline(), dataflow, thread_stats, stop_); });
    dataflow.show_status();
    complete = complete && dataflow.is_finished();
    for (const Stats& counted : thread_stats) stats_.add(counted);
    for (const auto& gpu : gpus) stats_.peak_device_bytes += gpu->budget().peak();
    finish(complete, steps);
  }

  void diagnose() {
    if (options_.diagnoses_early) std::ranges::for_each(queries_, &RunningQuery::tell_near_miss);
  }

  void finish(bool complete, Steps& steps) {
    using Outcome = Connections::Outcome;
    steps.attempt([&] { rejects_->close(); });
    if (state() == nullptr) {
      if (!complete && !steps.have_failed()) report_stop();
      inputs_->hang_up();
    }
    for (Outlet& outlet : sinks_->outlets())
      steps.attempt([&] { state() != nullptr ? outlet.suspend() : outlet.close(); });
    steps.attempt([&] {
      connections_->finish(steps.have_failed() ? Outcome::failed : complete ? Outcome::complete : Outcome::stopped);
    });
    if (state() != nullptr && !complete && !steps.have_failed())
      log_.note_files("stopped; the job goes on from " + state()->path());
    if (complete && !steps.have_failed()) std::ranges::for_each(queries_, &RunningQuery::dismiss_workers);
    const bool is_whole_story = state() == nullptr || (complete && !state()->is_resumed());
    for (const RunningQuery& query : queries_) query.report(is_whole_story && !steps.have_failed(), stats_);
    report_unheard();
    steps.rethrow();
  }

  std::vector<Dataflow::Query> start_queries(const ReaderContext& context) {
    std::vector<std::vector<Target>> targets = sinks_->make_outlets(options_.heartbeats, state(), held_, log_);
    const std::vector<std::vector<Target>> taps = taps_->make_outlets(false, nullptr, held_, log_);
    std::vector<Dataflow::Query> started;
    for (std::size_t number = 0; number < queries_.size(); ++number) {
      const std::string record = fmt::format("query {}", number + 1);
      Destinations destinations{std::move(targets[number])};
      std::ranges::copy(taps[number], std::back_inserter(destinations.targets));
      Distributor* results = nullptr;
      if (!wiring_.queries[number].readers.empty()) {
        Inlet& inlet = feeds_.emplace_back(Inlet::OfQuery{number}, wiring_, queries_, options_);
        destinations.feed.emplace(Feed{inlet.options(), inlet.scope()});
        results = &distributors_.emplace_back(queries_[number].query().source, inlet.options(),
                                              Distributor::Options{.is_input = false}, context);
        if (state() != nullptr) inlet.keep(*state(), record + " triples");
        if (state() != nullptr) state()->keep(record + " readers", [results](Archive& archive) { archive(*results); });
      }
      StreamOperator& own = queries_[number].start(rules_for(number), std::move(destinations));
      if (state() != nullptr) state()->keep(record, [&own](Archive& archive) { archive(own); });
      started.push_back({own, results});
    }
    return started;
  }

  // An ordered stream cannot be idle, and one whose query has never heard from its inputs must be.
  [[nodiscard]] std::vector<StreamRules> rules_for(std::size_t query) const {
    std::vector<StreamRules> rules;
    for (const Wiring::Stream& stream : wiring_.queries[query].streams) {
      const StreamOptions* const input = stream.is_input ? &wiring_.inputs[stream.origin].options : nullptr;
      const bool is_results = input == nullptr || input->is_results;
      rules.push_back({.max_ahead = is_results ? std::nullopt : input->max_ahead,
                       .is_ordered = is_results && !options_.idle,
                       .doubts_promises = !is_results});
    }
    return rules;
  }

  void report_stop() const {
    std::string discarded;
    for (const RunningQuery& query : queries_) {
      const std::string whose = queries_.size() > 1 ? ", of " + query.query().source : "";
      if (const Scheduler::Open open = query.open_windows(); open.events > 0)
        discarded += "; discarded " + describe(open) + whose;
      if (const std::optional<Timestamp> from = query.awaits_workers_from())
        discarded += fmt::format("; the windows from {} on were waiting for workers{}", format_timestamp(*from), whose);
    }
    for (const RunningQuery& query : queries_) {
      const std::optional<Timestamp> from = query.awaits_updates_from();
      if (!from) continue;
      discarded += fmt::format("; the windows from {} on were waiting for the KB's updates", format_timestamp(*from));
      break;
    }
    const std::string news =
        fmt::format("stopped{}{}", discarded.empty() ? "; no window was open" : discarded,
                    inputs_->has_open_event() ? "; the last event had not ended, and is discarded" : "");
    discarded.empty() && !inputs_->has_open_event() ? log_.note(news) : log_.note_loss(news);
  }

  void report_unheard() {
    for (const Outlet& outlet : sinks_->outlets()) stats_.unheard += outlet.unheard();
    if (stats_.unheard == 0) return;
    log_.warn(Error(fmt::format("no subscriber was there for the results of {} evaluation{}", stats_.unheard,
                                stats_.unheard == 1 ? "" : "s"),
                    "--wait-for N holds results until N subscribers have joined"));
  }

  RunOptions options_;
  Log& log_;
  Stop& stop_;
  Stats stats_;
  Budget held_;  // These two go before all that holds chunks.
  Budget held_updates_;
  Wiring wiring_;
  Wiring tap_wiring_;
  std::optional<Connections> connections_;
  std::optional<Sinks> sinks_;
  std::optional<Sinks> taps_;
  std::deque<Inlet> feeds_;
  std::deque<RunningQuery> queries_;
  std::optional<Rejects> rejects_;
  std::optional<Inputs> inputs_;
  std::deque<Distributor> distributors_;
};

}  // namespace

void run_operators(RunOptions options, Log& log, Stop& stop) { Run(std::move(options), log, stop).run(); }

}  // namespace millrace
