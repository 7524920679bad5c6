// Does the work of the rules that equate the terms which share a key, such as prp-ifp and prp-key. They would pair all
// those terms; this links each to the first.
#pragma once

#include <optional>
#include <vector>

#include "host/reason/equal_terms.hpp"
#include "host/reason/rule_program.hpp"

namespace millrace {

class SharedKeys {
 public:
  // Takes those rules out of `rules`, and adds their constants to `terms`.
  SharedKeys(std::vector<Rule>& rules, Dictionary& terms);

  // Call it once, before find().
  void plan(const Partition& kb, bool optimize);

  // Among the facts of a KB. The other arguments are those of RuleProgram::run().
  Equalities find(const Rows& facts, Dictionary& new_terms, const Solve& solve) const;

 private:
  std::vector<Rule> sides_;                    // Each gives a row for each term and key.
  std::vector<std::uint32_t> member_columns_;  // Where the term is in those rows.
  Goals read_;
  std::optional<RuleProgram> program_;
};

}  // namespace millrace
