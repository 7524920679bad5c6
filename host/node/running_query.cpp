#include "host/node/running_query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/deal/local_dealer.hpp"
#include "host/diagnose/doubtful_keys.hpp"
#include "host/diagnose/silence.hpp"
#include "host/node/identity.hpp"
#include "host/plan/scoping.hpp"

namespace millrace {
namespace {

void warn_if_kb_is_missed(const BoundQuery& query, Log& log) {
  const auto leaf = std::ranges::find_if(query.leaves(), [](const Leaf& each) {
    return !each.sides.window && each.purpose != Leaf::Purpose::stored_path;
  });
  if (leaf == query.leaves().end()) return;
  const bool names_window = std::ranges::any_of(query.query().windows, [&](const algebra::WindowDeclaration& window) {
    return leaf->pattern->predicate == algebra::Term(algebra::Constant{window.name});
  });
  log.warn(Error(place_of(query.query(), leaf->pattern->range), "this pattern reads the KB, and there is none",
                 names_window ? "a window is read with WINDOW, not with GRAPH"
                              : "add --kb FILE, or move the pattern into the WINDOW block"));
}

}  // namespace

// A dealer needs the KB only to learn which triples its rules need.
RunningQuery::RunningQuery(const Operator& own, const RunOptions& options, Log& log)
    : operator_(own),
      own_(own.options),
      options_(options),
      log_(log),
      prepared_(own.query, read_reasoning(own_.query, options.resources.limits)),
      observations_(prepared_.query()) {
  if (!own_.command.words.empty()) {
    command_.emplace(CommandUse{own_.command, query(), options.resources.limits, own_.windows.report_empty,
                                [&log](const Error& warning) { log.warn(warning); }});
  }
  if (!runs_plan() && !has_rules()) return;
  dataset_ = resolve_dataset(bound(), own_.query, true, log);
  if (dataset_.files.empty() && options.kb_updates.source.empty()) warn_if_kb_is_missed(bound(), log);
  prepared_.connect(own_.query.services, options.resources, log);
}

void RunningQuery::choose_backend() {
  if (runs_plan()) backend_ = usable_choice(own_.query.backend);
}

// A backlog has room for a few batches. A command gets one window at a time, and a worker enough to be worth the trip.
Pace RunningQuery::pace() const {
  const Resources& resources = options_.resources;
  const bool is_on_cpu = backend_ == BackendChoice::cpu;
  const unsigned engines = own_.engines.value_or(resources.threads);  // A command may wait more than it computes.
  BatchLimits batch = is_on_cpu ? cpu_batches : gpu_batches;
  if (!own_.workers.empty())
    batch.triples = own_.query.backend == BackendChoice::gpu ? gpu_batches.triples : batch.triples * 4;
  if (own_.batch_triples) batch = {*own_.batch_triples, batch.evaluations};
  if (command_) batch = {cpu_batches.triples, 1};
  return {.threads = resources.threads,
          .engines = command_ ? engines : std::min(engines, resources.threads),
          .batch = batch,
          .incremental = runs_plan() ? own_.incremental : Incremental::never,
          .backlog_bytes = std::min(std::uint64_t{is_on_cpu ? 2U : 64U} << 20U, resources.memory_bytes / 16)};
}

void RunningQuery::listen(Connections& connections) {
  if (runs_plan()) return;
  Bell& bell = connections.use_bell();
  dealt_.emplace(own_.workers.empty() ? make_local_dealer(pace().engines, work_on_tasks({}), bell)
                                      : open_dealer(connections.endpoint(own_.workers, false, {})),
                 fingerprint_of(operator_));
}

TaskWork RunningQuery::work_on_tasks(std::string dealer) {
  for (unsigned number = 0; number < pace().engines; ++number) {
    TaskEngine& engine = task_engines_.emplace_back();
    if (command_) engine.command.emplace(*command_, engine.stats);
    if (!command_) engine.plan.emplace(*execution_, number, engine.stats);
  }
  return [this, dealer = std::move(dealer), fingerprint = fingerprint_of(operator_)](unsigned number,
                                                                                     std::string_view task) {
    const std::optional<WindowBatch> windows = unpack_task(fingerprint, task);
    if (!windows) {
      throw IoError(fmt::format("the operator {} at {} has another query, other rules or other options than here",
                                own_.name, dealer),
                    "give every machine the same files");
    }
    TaskEngine& engine = task_engines_[number];
    return pack_answer(engine.stats, [&](const TakeResult& take) {
      engine.stats.dealt += dealer.empty() ? 0 : 1;
      engine.command ? engine.command->run(*windows, take) : engine.plan->run(*windows, take);
    });
  };
}

Stats RunningQuery::stats_of_tasks() const {
  Stats all;
  for (const TaskEngine& engine : task_engines_) all.add(engine.stats);
  return all;
}

void RunningQuery::dismiss_workers() {
  if (dealt_) dealt_->dismiss();
}

std::optional<Timestamp> RunningQuery::awaits_workers_from() const {
  if (!stream_operator_->awaits_workers()) return std::nullopt;
  return dealt_->first().evaluations[dealt_->first().has_lead_in ? 1 : 0].time;
}

void RunningQuery::load_dataset(Stop& stop, Stats& stats, State* state, const std::string& record) {
  const Resources& resources = options_.resources;
  if (options_.kb_updates.source.empty() || command_) {
    prepared_.load_dataset(dataset_, backend_, own_.query.optimize, resources, log_, stop);
  } else {
    changes_.emplace(bound(), prepared_.read_for_updates(dataset_, resources, log_, stop),
                     std::bind_front(&RunningQuery::make_version, this), resources.memory_bytes);
    if (state != nullptr) changes_->start_journal();
    if (state == nullptr || !state->keep(record, [this](Archive& archive) { archive(*changes_); })) changes_->renew();
  }
  const Partition partition = prepared_.kb().partition();
  stats.kb_triples += std::uint64_t{partition.triples.size} + partition.quads.size;
}

std::unique_ptr<TripleFilter> RunningQuery::make_version(EditableGraphs& graphs) {
  if (backends_) peak_device_bytes_ = std::max(peak_device_bytes_, backends_->peak_device_bytes());
  backends_.reset();
  auto in_use = prepared_.load_version(graphs, backend_, own_.query.optimize, options_.resources, log_);
  if (execution_) make_execution();
  return in_use;
}

void RunningQuery::make_execution() {
  const Resources& resources = options_.resources;
  backends_.emplace(
      prepared_.kb().partition(), backend_, resources.memory_bytes, resources.threads,
      [this](const std::string& news) { log_.note(news); }, text_memories_);
  execution_.emplace(Execution{bound(), prepared_.kb_counts(), own_.query.optimize, *backends_, resources.memory_bytes,
                               own_.windows.report_empty, profile_, observations_, options_.profile,
                               prepared_.reasoner(), own_.windows.time});
}

void RunningQuery::prepare(TextMemories text_memories) {
  if (backend_ != BackendChoice::cpu) text_memories_ = std::move(text_memories);
  make_execution();
  if (!runs_plan()) return;
  lower(make_plan(bound(), {prepared_.kb_counts(), {}}, own_.query.optimize), bound());
  for (const Error& warning : doubtful_keys(bound(), prepared_.kb_counts())) log_.warn(warning);
  if (!own_.windows.report_empty && answers_silence(*execution_)) {
    log_.warn(Error(Place{query().source}, "this query has solutions when its windows are empty, and is not run then",
                    "add --report-empty to evaluate empty windows too"));
  }
}

StreamOperator& RunningQuery::start(const std::vector<StreamRules>& rules, Destinations destinations) {
  SchedulerOptions windows = own_.windows;
  if (prepared_.reasoner() == nullptr || (!changes_ && !prepared_.reasoner()->fills_empty_windows()))
    windows.needed_windows = needed_windows(query());
  return stream_operator_.emplace(*execution_, changes(), dealt_ ? &*dealt_ : nullptr, windows, rules,
                                  std::move(destinations), pace());
}

void RunningQuery::tell_near_miss() {
  constexpr std::uint64_t telling_evaluations = 3;
  if (observations_.has_result() || stream_operator_->status().evaluations < telling_evaluations ||
      std::exchange(has_looked_for_miss_, true))
    return;
  const Error why = prepared_.explain_no_results(dataset_, options_.resources.limits, observations_, profile_);
  if (!why.help().empty()) log_.warn(why);
}

void RunningQuery::report(bool has_seen_all, Stats& stats) const {
  Stats own = stream_operator_->stats();
  own.peak_device_bytes = std::max(peak_device_bytes_, backends_ ? backends_->peak_device_bytes() : 0);
  stats.add(own);
  if (options_.profile) log_.show(profile_.describe(bound()));
  if (!has_seen_all || !runs_plan()) return;
  if (execution_->explainer() != nullptr) execution_->explainer()->finish();
  if (!observations_.has_result() && !stream_operator_->awaits_updates())
    log_.warn(prepared_.explain_no_results(dataset_, options_.resources.limits, observations_, profile_));
}

}  // namespace millrace
