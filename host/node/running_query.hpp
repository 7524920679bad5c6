// One query of a run, from its algebra to its report.
#pragma once

#include <optional>

#include "host/deal/command_runner.hpp"
#include "host/node/connections.hpp"
#include "host/node/prepared_query.hpp"
#include "host/node/stream_operator.hpp"

namespace millrace {

class RunningQuery {
 public:
  // It borrows `own` and `options`.
  RunningQuery(const Operator& own, const RunOptions& options, Log& log);

  [[nodiscard]] const BoundQuery& bound() const { return prepared_.query(); }
  [[nodiscard]] const algebra::Query& query() const { return bound().query(); }
  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  Dataset& dataset() { return dataset_; }

  ChangingKb* changes() { return changes_ ? &*changes_ : nullptr; }  // Once it is loaded, if the KB has updates.

  [[nodiscard]] bool has_rules() const { return prepared_.reasoner() != nullptr; }

  // These go in this order. prepare() shows the limits of the plan and of the back end.
  void choose_backend();
  [[nodiscard]] BackendChoice backend() const { return backend_; }
  [[nodiscard]] Pace pace() const;
  void listen(Connections& connections);
  void load_dataset(Stop& stop, Stats& stats, State* state, const std::string& record);
  void prepare(TextMemories text_memories);
  [[nodiscard]] TaskWork work_on_tasks(
      std::string dealer);  // For each of its engines. `dealer` is empty if it is here.
  [[nodiscard]] Stats stats_of_tasks() const;
  StreamOperator& start(const std::vector<StreamRules>& rules, Destinations destinations);
  void dismiss_workers();

  // Once it has started, and no job is running: adds its counts to `stats`. If this run has seen all of the job, it
  // also says what is to be said of that.
  void report(bool has_seen_all, Stats& stats) const;

  // While no job is running. Once it has had a few windows and no result, it says what in the data comes close.
  void tell_near_miss();

  // What a stop discards.
  [[nodiscard]] Scheduler::Open open_windows() const { return stream_operator_->windows().open(); }
  [[nodiscard]] std::optional<Timestamp> awaits_updates_from() const {
    return stream_operator_->awaits_updates() ? std::optional(stream_operator_->windows().next_time()) : std::nullopt;
  }
  [[nodiscard]] std::optional<Timestamp> awaits_workers_from() const;

 private:
  [[nodiscard]] bool runs_plan() const { return !command_ && own_.workers.empty(); }
  void make_execution();
  std::unique_ptr<TripleFilter> make_version(EditableGraphs& graphs);

  const Operator& operator_;
  const OperatorOptions& own_;
  const RunOptions& options_;
  Log& log_;
  PreparedQuery prepared_;
  std::optional<CommandUse> command_;
  BackendChoice backend_ = BackendChoice::cpu;
  Dataset dataset_;
  Profile profile_;
  Observations observations_;
  std::optional<ChangingKb> changes_;
  bool has_looked_for_miss_ = false;
  TextMemories text_memories_;
  std::optional<Backends> backends_;
  std::uint64_t peak_device_bytes_ = 0;  // Of earlier versions of the KB.
  std::optional<Execution> execution_;

  struct TaskEngine {
    Stats stats;
    std::optional<BatchRunner> plan;
    std::optional<CommandRunner> command;
  };
  std::deque<TaskEngine> task_engines_;
  std::optional<DealtBatches> dealt_;
  std::optional<StreamOperator> stream_operator_;
};

}  // namespace millrace
