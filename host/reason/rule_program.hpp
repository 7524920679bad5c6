// Some rules as one program for the engines.
//
// Evaluation is semi-naive: a rule is planned once for each premise, with that premise among the facts that the last
// round found, those before it among the older ones, and those after it among all.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "host/exec/backends.hpp"
#include "host/plan/bound_query.hpp"
#include "host/plan/planner.hpp"
#include "host/reason/rule.hpp"

namespace millrace {

enum class FactsOf : std::uint8_t {
  kb,                  // They are all there is.
  window,              // Premises also match the resident KB, which alone has the schema.
  window_with_schema,  // They may be schema too.
};

enum class Yield : std::uint8_t {
  closure,    // The facts with all that follows, as a set.
  instances,  // A row for each way to match a rule's body: the rule's number, and then see column_of().
};

// Runs a program on some engine.
using Solve = std::function<void(const Program&, const Batch&, Solutions&)>;

Solve on_thread(Backends& backends, unsigned thread);

class RuleProgram {
 public:
  // The rules must outlive it, and apply to the facts. It adds their constants to `terms`.
  RuleProgram(std::vector<const Rule*> rules, FactsOf facts, Yield yield, Dictionary& terms);

  // Call it once, before run().
  void plan(const Partition& kb, bool optimize);

  // New terms are added to `new_terms`, whose ids follow the KB's. `batch` says what the intervals mean.
  Solutions run(const Rows& facts, Dictionary& new_terms, Batch batch, const Solve& solve) const;

  [[nodiscard]] const std::vector<const Rule*>& rules() const { return rules_; }

 private:
  [[nodiscard]] Conclusions conclusions_of(std::size_t rule, std::size_t width, Dictionary& terms) const;

  std::vector<const Rule*> rules_;
  Yield yield_;
  std::unique_ptr<BoundQuery> round_;
  std::vector<Conclusions> conclusions_;  // Of each branch of the round's UNION.
  Program program_;
};

// A rule that is per window adds nothing to the KB, and one with no premise among a window's facts nothing to a window.
bool applies_to(FactsOf facts, const Rule& rule);

std::vector<const Rule*> pointers_to(const std::vector<Rule>& rules);

// Where a rule's instances have the value of a variable.
std::uint32_t column_of(const Rule& rule, algebra::Variable variable);

}  // namespace millrace
