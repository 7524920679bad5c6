// Applies rules to a set of triples, stratum after stratum, until nothing more follows; then looks for contradictions.
#pragma once

#include <optional>
#include <vector>

#include "host/reason/goals.hpp"
#include "host/reason/rule_program.hpp"

namespace millrace {

struct Contradiction {
  std::string rule;  // Its title.
  Atoms premises;
  std::uint32_t evaluation = 0;  // The first in which it holds.
};

class Closure {
 public:
  // Adds the rules' constants to `terms`. It leaves out those that do not apply to such facts.
  Closure(std::vector<Rule> rules, FactsOf facts, Dictionary& terms);

  // Call it once, before the rest.
  void plan(const Partition& kb, bool optimize);

  struct Outcome {
    std::vector<Contradiction> contradictions;  // Not all, if there are very many.
    std::uint64_t rows_processed = 0;
  };

  // Replaces `facts` by a set with all that follows. The next arguments are those of RuleProgram::run().
  void derive(Rows& facts, Dictionary& new_terms, const Batch& batch, const Solve& solve, Outcome& outcome) const;

  // Looks for contradictions among such facts.
  void check(const Rows& facts, Dictionary& new_terms, const Batch& batch, const Solve& solve, Outcome& outcome) const;

 private:
  const Dictionary& terms_;
  std::vector<Rule> rules_;
  std::vector<RuleProgram> strata_;
  std::optional<RuleProgram> checks_;
  Goals checked_;  // What the checks read.
  bool checks_always_ = false;
};

}  // namespace millrace
