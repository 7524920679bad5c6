// All the rules that the user has asked for, and the choice among them for what a query wants.
#pragma once

#include <string>
#include <vector>

#include "host/reason/options.hpp"
#include "host/reason/rule_program.hpp"
#include "host/reason/selection.hpp"

namespace millrace {

class RuleBook {
 public:
  // It borrows both, and adds the rules' constants to `terms`.
  RuleBook(const Reasoning& reasoning, bool has_windows, Dictionary& terms);

  // Throws QueryError for a negation that cannot be evaluated.
  [[nodiscard]] Selection select(const Goals& wanted, const Schema& schema, bool with_users_rules) const;

  // Those of select() that a window needs.
  [[nodiscard]] Selection select_for_windows(Goals wanted, const Schema& schema) const;

  [[nodiscard]] FactsOf facts_of_windows() const {
    return reasoning_.stream_schema ? FactsOf::window_with_schema : FactsOf::window;
  }

  [[nodiscard]] bool has_entailment() const { return reasoning_.entailment != Entailment::none; }
  [[nodiscard]] bool has_equality() const { return reasoning_.entailment == Entailment::owl_rl; }

  // What the built-in rules take as schema, owl:sameAs aside.
  [[nodiscard]] const Goals& schema_kinds() const { return schema_kinds_; }

  // The terms that the rules' triple patterns name.
  [[nodiscard]] std::vector<TermId> constants() const;

 private:
  void check_negation(const Rule& rule) const;

  const Reasoning& reasoning_;
  bool has_windows_;
  Dictionary& terms_;
  std::vector<Rule> built_in_;
  Goals schema_kinds_;
};

}  // namespace millrace
