#include "host/node/stream_operator.hpp"

#include <algorithm>

#include "host/deal/task.hpp"
#include "host/window/grid.hpp"

namespace millrace {
namespace {

constexpr std::size_t spill_bytes = std::size_t{4} << 20U;
constexpr std::uint32_t fewest_evaluations = 4;

// A query that has only stepped windows is evaluated only on their steps.
Timestamp first_evaluation_from(Timestamp time, const algebra::Query& query, Timestamp origin) {
  Timestamp first = Timestamp::max();
  for (const algebra::WindowDeclaration& window : query.windows) {
    if (window.shape.form != algebra::WindowForm::stepped_time) return time;
    first = std::min(first, windowing::Grid(window.shape.step, {.origin = origin}).first_from(time));
  }
  return first;
}

}  // namespace

StreamOperator::StreamOperator(const Execution& execution, ChangingKb* changes, DealtBatches* dealt,
                               const SchedulerOptions& options, const std::vector<StreamRules>& rules,
                               Destinations destinations, const Pace& pace)
    : execution_(execution),
      changes_(changes),
      dealt_(dealt),
      query_(execution.query.query()),
      observations_(execution.observations),
      scheduler_(query_, options, rules),
      destinations_(std::move(destinations)),
      pace_(pace),
      time_(options.time),
      sequencer_([this](Delivery& delivery) { hand_on(delivery); }, std::size_t{pace.threads} * 2),
      most_evaluations_(results_may_wait() ? std::min(fewest_evaluations, pace.batch.evaluations)
                                           : pace.batch.evaluations) {
  for (unsigned thread = 0; thread < pace.threads; ++thread) {
    Worker& worker = workers_.emplace_back();
    worker.delivery.outputs.resize(destinations_.targets.size());
    if (destinations_.feed) worker.feed.emplace(*destinations_.feed);
  }
  make_runners();
}

void StreamOperator::make_runners() {
  slides_.emplace(execution_, pace_.incremental);
  const bool only_nquads = std::ranges::all_of(destinations_.targets, &Target::is_nquads) && !destinations_.feed;
  for (unsigned thread = 0; Worker & worker : workers_)
    worker.runner.emplace(execution_, thread++, worker.stats, only_nquads);
}

bool StreamOperator::awaits_updates() const {
  return changes_ != nullptr && scheduler_.has_closed_window() && !changes_->is_known_at(scheduler_.next_time());
}

bool StreamOperator::is_held_up() const {
  return (awaits_updates() || (is_at_update_ && running_jobs_ > 0)) && scheduler_.has_full_batch(pace_.batch);
}

bool StreamOperator::has_room() const {
  return dealt_ != nullptr ? dealt_->has_room() : pace_.engines == pace_.threads || running_jobs_ < pace_.engines;
}

bool StreamOperator::results_may_wait() const {
  return destinations_.feed || destinations_.has_outlet(&Outlet::is_shared) ||
         destinations_.has_outlet(&Outlet::is_numbered);
}

bool StreamOperator::is_news(const Standing& standing) const {
  if (standing == reported_ || reported_.is_finished) return false;
  return standing.is_finished || results_may_wait() || destinations_.has_outlet(&Outlet::has_heartbeats);
}

// While slides run, another batch would only wait for them, so its thread had better read on for a while.
bool StreamOperator::waits_for_more(bool now, BatchLimits limits) {
  const bool is_occupied = is_sliding_ && turns_.is_one_alone();
  limits.stretch = limits.stretch || is_occupied;
  return (!now || is_occupied) && !scheduler_.has_full_batch(limits);
}

// Returns false if it is better to wait.
bool StreamOperator::take_batch(bool now, Task& task) {
  task.closed = closed_since_.value_or(Clock::now());
  closed_since_ = task.closed;
  BatchLimits limits = pace_.batch;
  limits.evaluations = most_evaluations_;
  if (limits.evaluations < pace_.batch.evaluations) limits.stretch_evaluations = false;
  if (changes_ != nullptr) {
    is_at_update_ = task.renews_kb = changes_->is_stale();
    if (is_at_update_ && running_jobs_ > 0) return false;
    limits.before = task.renews_kb ? Timestamp::min() : changes_->steady_until();
  }
  if (!task.renews_kb) {
    limits.slides = slides_->limits();
    if (waits_for_more(now, limits)) return false;
  }
  task.windows = scheduler_.take(limits);
  if (changes_ != nullptr) changes_->note_evaluation(task.windows.evaluations.back().time);
  const bool has_slides = task.windows.method != WindowBatch::Method::afresh;
  if (dealt_ == nullptr) task.turn = turns_.give_out(std::exchange(is_sliding_, has_slides) || has_slides);
  if (!scheduler_.has_closed_window()) closed_since_.reset();
  return true;
}

Job StreamOperator::next_job(bool now, Standing standing) {
  if (Job job = next_job_with_workers()) return job;
  if ((is_at_update_ && running_jobs_ > 0) || !has_room()) return {};
  is_at_update_ = false;
  if (changes_ != nullptr) changes_->advance_to(scheduler_.output_watermark().value_or(Timestamp::min()));
  Task task;
  if (scheduler_.has_closed_window() && !awaits_updates() && !take_batch(now, task)) return {};
  if (scheduler_.has_closed_window()) standing = {};
  standing.watermark = scheduler_.output_watermark();
  if (standing.watermark) standing.next_result = first_evaluation_from(*standing.watermark, query_, time_.origin);
  standing.is_finished = scheduler_.is_drained();
  // Mere news would only queue up behind a batch that is running.
  if (task.windows.evaluations.empty() && (running_jobs_ > 0 || awaits_workers() || !is_news(standing))) return {};
  reported_ = task.standing = standing;
  if (dealt_ == nullptr || task.windows.evaluations.empty()) return job_for(std::move(task));
  dealt_->add({std::make_shared<WindowBatch>(std::move(task.windows)), standing, task.closed});
  return dealt_->next_job();
}

// A batch gets its place in the sequence only once its answer is there, so no thread ever waits for a worker.
Job StreamOperator::next_job_with_workers() {
  if (dealt_ == nullptr) return {};
  if (Job job = dealt_->next_job()) return job;
  std::optional<DealtBatches::Batch> batch = dealt_->take_answered();
  if (!batch) return {};
  const WindowBatch& windows = *batch->windows;
  return job_for({.windows = {.evaluations = windows.evaluations, .has_lead_in = windows.has_lead_in},
                  .standing = batch->standing,
                  .closed = batch->closed,
                  .turn = turns_.give_out(false),
                  .answer = std::move(batch->answer)});
}

Job StreamOperator::job_for(Task task) {
  task.number = tasks_++;
  ++running_jobs_;
  return [this, task = std::move(task)](unsigned thread) { run(workers_[thread], task); };
}

void StreamOperator::run(Worker& worker, const Task& task) {
  const std::uint64_t earlier_evaluations = worker.stats.evaluations;
  const std::uint64_t earlier_results = worker.stats.results;
  try {
    std::optional<Turns::Holder> turn;
    if (!task.windows.evaluations.empty()) turn.emplace(turns_, task.turn);
    worker.runner->explain(task.number, task.windows);
    evaluate(worker, task);
  } catch (...) {
    // Every evaluation before the one that failed is still written, and none after it.
    try {
      sequencer_.write_part(task.number, worker.delivery, task.closed, worker.stats);
    } catch (const Sequencer::Abandoned&) {  // NOLINT(bugprone-empty-catch): this may be the very error that ended it.
    }
    sequencer_.abandon();
    throw;
  }
  evaluations_ += worker.stats.evaluations - earlier_evaluations;
  results_ += worker.stats.results - earlier_results;
  worker.delivery.standing = task.standing;
  sequencer_.finish(task.number, worker.delivery, task.closed, worker.stats);
  --running_jobs_;
}

void StreamOperator::evaluate(Worker& worker, const Task& task) {
  Delivery& delivery = worker.delivery;
  const std::vector<Evaluation>& evaluations = task.windows.evaluations;
  const bool has_heartbeats = destinations_.has_outlet(&Outlet::has_heartbeats);
  auto unreported = has_heartbeats ? evaluations.begin() + (task.windows.has_lead_in ? 1 : 0) : evaluations.end();
  const auto report_evaluations_before = [&](Timestamp time) {
    for (; unreported != evaluations.end() && unreported->time < time; ++unreported)
      delivery.entries.push_back({unreported->time, false});
  };

  std::uint64_t bytes = 0;
  run_batch(worker, task, [&](const Result& result) {
    if (worker.feed) worker.feed->add(result, delivery.chunks);
    if (delivery.outputs.empty()) return;
    report_evaluations_before(result.time);
    for (std::size_t target = 0; Output & output : delivery.outputs) {
      destinations_.targets[target++].formatter->append(result, output.text);
      output.ends.push_back(output.text.size());
    }
    delivery.entries.push_back({result.time});
    if (delivery.outputs[0].text.size() < spill_bytes) return;
    const Clock::time_point start = Clock::now();
    bytes += delivery.outputs[0].text.size();
    sequencer_.write_part(task.number, delivery, task.closed, worker.stats);
    worker.stats.time(Stage::format) -= Clock::now() - start;
  });
  report_evaluations_before(Timestamp::max());
  if (worker.feed) worker.feed->flush(delivery.chunks);

  for (const Output& output : delivery.outputs) bytes += output.text.size();
  for (const std::shared_ptr<Chunk>& chunk : delivery.chunks) bytes += chunk->bytes();
  if (results_may_wait() && !evaluations.empty()) fit_batches(evaluations.size(), bytes);
}

// Slides and the batches that are evaluated afresh never run together, as each may need all of the memory.
void StreamOperator::run_batch(Worker& worker, const Task& task, const SlideRunner::Emit& emit) {
  if (task.answer) {
    unpack_answer(*task.answer, worker.stats, emit);
  } else if (task.renews_kb) {
    run_after_update(worker, task.windows, emit);
  } else if (task.windows.method != WindowBatch::Method::afresh) {
    slides_->run(task.windows, *worker.runner, worker.stats, emit);
  } else {
    if (task.turn.is_alone) slides_->stop();
    worker.runner->run(task.windows, emit);
  }
}

// The lead-in must give what it gave before, so it runs on the KB as it was.
void StreamOperator::run_after_update(Worker& worker, const WindowBatch& windows, const SlideRunner::Emit& emit) {
  slides_.reset();
  SavedSolutions lead_in;
  if (windows.has_lead_in) worker.runner->save_lead_in(windows, lead_in);
  for (Worker& each : workers_) each.runner.reset();
  {
    const StageTimer timer(worker.stats, Stage::load_kb);
    changes_->renew();
  }
  ++worker.stats.kb_versions;
  make_runners();
  if (windows.has_lead_in) {
    worker.runner->run_after(lead_in, windows, emit);
  } else {
    worker.runner->run(windows, emit);
  }
}

// Nothing can slow a batch down once it runs, so where its results may have to wait, they must be few.
void StreamOperator::fit_batches(std::uint64_t evaluations, std::uint64_t bytes) {
  const std::uint64_t fitting = pace_.backlog_bytes * evaluations / std::max<std::uint64_t>(bytes, 1);
  const std::uint64_t most = std::min<std::uint64_t>(pace_.batch.evaluations, std::uint64_t{most_evaluations_} * 4);
  most_evaluations_ = static_cast<std::uint32_t>(std::min(std::max<std::uint64_t>(fitting, fewest_evaluations), most));
}

void StreamOperator::hand_on(Delivery& delivery) {
  for (std::size_t number = 0; const Target& target : destinations_.targets)
    target.outlet->add(target.seat, delivery, delivery.outputs[number++]);
  if (!destinations_.feed) return;
  const std::scoped_lock lock(feed_mutex_);
  feed_.push_back({.chunks = std::move(delivery.chunks), .standing = delivery.standing});
}

std::vector<Delivery> StreamOperator::take_feed() {
  const std::scoped_lock lock(feed_mutex_);
  return std::exchange(feed_, {});
}

void StreamOperator::transfer(Archive& archive) {
  archive(scheduler_, reported_);
  if (dealt_ != nullptr) archive(*dealt_);
}

Stats StreamOperator::stats() const {
  Stats all;
  for (const Worker& worker : workers_) all.add(worker.stats);
  return all;
}

}  // namespace millrace
