#include "io/state/state.hpp"

#include <fmt/format.h>

#include <utility>

namespace millrace {
namespace {

// Between two checkpoints the work gets this many times as long as it had to stand still for the first.
constexpr int work_per_standstill = 30;
constexpr std::chrono::milliseconds shortest_interval{2};

// A wait for a longer job says nothing of the next checkpoint's.
constexpr std::chrono::milliseconds usual_job{4};

}  // namespace

State::State(const StateOptions& options, Bell& bell, Budget* held)
    : options_(options),
      bell_(bell),
      folder_(options.path),
      restored_(folder_.read(restored_bytes_)),
      is_resumed_(!restored_.records.empty()) {
  restored_.bundle.budget = held;
}

State::~State() {
  if (!committer_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  committer_.join();
}

bool State::keep(const std::string& name, Transfer transfer) {
  const auto record = restored_.records.find(name);
  try {
    if (is_resumed_) {
      Archive::require(record != restored_.records.end(), "nothing is there");
      Archive archive = Archive::reading(record->second, &restored_.bundle);
      transfer(archive);
      archive.require_end();
    }
  } catch (const Malformed& cause) {
    throw folder_.damaged("checkpoint", fmt::format("in the record \"{}\", {}", name, cause.what()));
  }
  records_.emplace(name, std::move(transfer));
  return is_resumed_;
}

void State::begin() {
  for (const auto& [name, bytes] : restored_.records) {
    if (!records_.contains(name))
      throw folder_.damaged("checkpoint", fmt::format("this job has no use for its record \"{}\"", name));
  }
  folder_.remember(restored_.bundle);
  restored_ = {};
  restored_bytes_.clear();
  usual_time_ = Clock::now() + options_.interval;
  committer_ = std::thread([this] { keep_time(); });
  if (!is_resumed_) take();
}

void State::note_change() {
  if (has_changed_ || has_changed_.exchange(true)) return;
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void State::request() {
  if (is_requested_ || is_requested_.exchange(true)) return;
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void State::do_ahead(const std::string& name, std::function<void()> step) {
  const std::scoped_lock lock(mutex_);
  steps_ahead_[name] = std::move(step);
  changed_.notify_all();
}

void State::take() {
  finish_commit();
  const Clock::time_point start = Clock::now();
  has_changed_ = is_requested_ = false;
  Checkpoint checkpoint;
  for (const auto& [name, transfer] : records_) {
    Archive archive = Archive::writing(checkpoint.records[name], &checkpoint.bundle);
    transfer(archive);
  }
  ++checkpoints_;
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  taken_ = std::move(checkpoint);
  const Clock::duration coming_to_rest =
      is_due_.exchange(false) ? std::min<Clock::duration>(start - due_since_, usual_job) : Clock::duration{};
  earliest_time_ =
      now + std::max<Clock::duration>((now - start + (coming_to_rest / 2)) * work_per_standstill, shortest_interval);
  usual_time_ = std::max(earliest_time_, now + options_.interval);
  changed_.notify_all();
}

void State::wait_for_commit() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !taken_; });
}

void State::finish_commit() {
  wait_for_commit();
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void State::keep_time() {
  for (std::unique_lock lock(mutex_); taken_ || !is_closing_;) {
    const Clock::time_point time = is_requested_ ? earliest_time_ : usual_time_;
    const bool is_wanted = !is_due_ && (is_requested_ || has_changed_);
    if (taken_) {
      commit(lock);
    } else if (!steps_ahead_.empty() && (!is_wanted || Clock::now() < time)) {
      do_step_ahead(lock);
    } else if (!is_wanted) {
      changed_.wait(lock);
    } else if (Clock::now() < time) {
      changed_.wait_until(lock, time);
    } else {
      due_since_ = Clock::now();
      is_due_ = true;
      bell_.ring();
    }
  }
}

// The system reports a failed write only once, so that must not be forgotten.
void State::do_step_ahead(std::unique_lock<std::mutex>& lock) {
  const auto step = steps_ahead_.extract(steps_ahead_.begin());
  lock.unlock();
  try {
    step.mapped()();
  } catch (...) {
    failure_ahead_ = std::current_exception();
  }
  lock.lock();
}

// A failure makes the next one due, which is how it is found.
void State::commit(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  std::exception_ptr failure;
  try {
    if (failure_ahead_) std::rethrow_exception(failure_ahead_);
    for (const auto& step : taken_->bundle.before_commit) step();
    folder_.write(*taken_);
    for (const auto& step : taken_->bundle.after_commit) step();
  } catch (...) {
    failure = std::current_exception();
  }
  *taken_ = {};
  lock.lock();
  taken_.reset();
  failure_ = failure;
  is_due_ = failure != nullptr;
  changed_.notify_all();
  bell_.ring();
}

}  // namespace millrace
