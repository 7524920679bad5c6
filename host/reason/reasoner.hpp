// One query's reasoning: closes the KB once, and then adds to each batch's windows what follows from them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/exec/backends.hpp"
#include "host/reason/closure.hpp"
#include "host/reason/explainer.hpp"
#include "host/reason/kb_closure.hpp"
#include "host/reason/options.hpp"
#include "host/reason/reports.hpp"
#include "host/reason/rule_book.hpp"
#include "kb/knowledge_base.hpp"

namespace millrace {

class Reasoner {
 public:
  // Widens the query's filter for the KB to what the rules may read. It borrows both.
  Reasoner(Reasoning reasoning, BoundQuery& query, KnowledgeBase& kb);

  // For a KB that has been loaded and sealed. It is left with the part of its closure that the query can match, and the
  // query's filter for streams is widened.
  void close_kb(ReasoningMeans means);

  // For a later version of the KB than `earlier` had: what that has reported is not reported again.
  void go_on_from(const Reasoner& earlier) { reports_ = earlier.reports_; }

  // Who closes one source, or in a source of quads the window of that name.
  using SolverFor = std::function<Solve(std::size_t source, TermId window)>;

  // Adds what follows to the sources of `batch`, which are `sources`, and whose terms are `new_terms`. Any thread may
  // call it. Returns the rows that it made on the way.
  std::uint64_t close_windows(Batch& batch, std::span<Rows> sources, Dictionary& new_terms,
                              const SolverFor& solver_for);

  // Where the windows' rules run, and a thread's own engines there.
  Backends& backends() { return *backends_; }
  SolverFor solver_of(unsigned thread);
  void trim_for_slides() {
    if (backends_) backends_->trim_for_slides();
  }

  // Whether close_windows() may be given only what has arrived, with engines that keep the rest. It then leaves only
  // what is new in the sources, and their intervals are expiries.
  [[nodiscard]] bool can_follow_arrivals() const { return !negates_in_windows_ && !explainer_; }

  // Whether a window may hold facts although it has no event.
  [[nodiscard]] bool fills_empty_windows() const { return has_rule_per_window_; }

  // Null without --why. It has answered for the KB once that is closed.
  [[nodiscard]] Explainer* explainer() const { return explainer_.get(); }

  // The rules that can reach the query, for people.
  [[nodiscard]] std::string describe() const;

 private:
  void prepare_windows(const ClosedKb& closed);
  [[nodiscard]] Rows for_query(const Rows& facts, const Goals& goals, const TermsView& new_terms) const;

  Reasoning reasoning_;
  BoundQuery& query_;
  KnowledgeBase& kb_;
  Dictionary& terms_;
  ReasoningMeans means_;
  RuleBook book_;
  EqualTerms equal_;
  std::vector<Triple> patterns_;  // The constants of the query's.
  Goals kb_goals_;                // These two are what the query itself matches.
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
  std::unique_ptr<Explainer> explainer_;
  std::shared_ptr<Reports> reports_;
};

}  // namespace millrace
