// One query's reasoning: closes the KB once, and then adds to each batch's windows what follows from them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/exec/backends.hpp"
#include "host/reason/closure.hpp"
#include "host/reason/profiles.hpp"
#include "host/reason/reports.hpp"
#include "host/reason/selection.hpp"
#include "kb/knowledge_base.hpp"

namespace millrace {

struct Reasoning {
  Entailment entailment = Entailment::none;
  std::vector<Rule> rules;       // Users'.
  bool stream_schema = false;    // Schema triples in a window count as such.
  std::vector<std::string> why;  // Patterns of the facts whose derivations are to be shown.

  [[nodiscard]] bool is_wanted() const { return entailment != Entailment::none || !rules.empty(); }
};

class Reasoner {
 public:
  struct Means {
    BackendChoice backend = BackendChoice::cpu;
    std::uint64_t memory_bytes = 0;
    unsigned threads = 1;
    bool optimize = true;
    std::function<void(const Error&)> warn;
    std::function<void(const std::string&)> tell;
  };

  // Widens the query's filter for the KB to what the rules may read. It borrows both.
  Reasoner(Reasoning reasoning, BoundQuery& query, KnowledgeBase& kb);

  // For a KB that has been loaded and sealed. It is left with the part of its closure that the query can match, and the
  // query's filter for streams is widened.
  void close_kb(Means means);

  // Who closes one source, or in a source of quads the window of that name.
  using SolverFor = std::function<Solve(std::size_t source, TermId window)>;

  // Adds what follows to the sources of `batch`, which are `sources`, and whose terms are `new_terms`. Any thread may
  // call it. Returns the rows that it made on the way.
  std::uint64_t close_windows(Batch& batch, std::span<Rows> sources, Dictionary& new_terms,
                              const SolverFor& solver_for);

  // Where the windows' rules run, and a thread's own engines there.
  Backends& backends() { return *backends_; }
  SolverFor solver_of(unsigned thread);

  // Whether close_windows() may be given only what has arrived, with engines that keep the rest. It then leaves only
  // what is new in the sources, and their intervals are expiries.
  [[nodiscard]] bool can_follow_arrivals() const { return !negates_in_windows_; }

  // Whether a window may hold facts although it has no event.
  [[nodiscard]] bool fills_empty_windows() const { return has_rule_per_window_; }

  // The rules that can reach the query, for people.
  [[nodiscard]] std::string describe() const;

 private:
  Selection select(const Goals& wanted, const Schema& schema, bool with_users_rules);
  void check_negation(const Rule& rule);
  Rows saturated(const Rows& asserted, const Goals& wanted, Schema& schema, bool with_users_rules);
  void prepare_windows(const Rows& closed, const Schema& schema);

  Reasoning reasoning_;
  BoundQuery& query_;
  KnowledgeBase& kb_;
  Dictionary& terms_;
  Means means_;
  std::vector<Rule> built_in_;
  Goals schema_kinds_;  // What the built-in rules take as schema, owl:sameAs aside.
  Goals kb_goals_;      // These two are what the query itself matches.
  Goals window_goals_;
  std::vector<std::string> kb_rules_;
  std::vector<std::string> window_rules_;

  Rows premises_{.width = 3};  // The part of the closed KB that the windows' rules read.
  Rows no_quads_{.width = 4};
  Rows no_triples_{.width = 3};
  std::optional<Closure> of_windows_;
  std::optional<Backends> backends_;
  bool has_rule_per_window_ = false;
  bool negates_in_windows_ = false;
  std::optional<Reports> reports_;
};

}  // namespace millrace
