#include "host/reason/rule_book.hpp"

#include <algorithm>

#include "host/reason/list_rules.hpp"
#include "host/reason/strata.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {

RuleBook::RuleBook(const Reasoning& reasoning, bool has_windows, Dictionary& terms)
    : reasoning_(reasoning),
      has_windows_(has_windows),
      terms_(terms),
      built_in_(rules_of(reasoning.entailment)),
      schema_kinds_(terms.intern(vocabulary::rdf_type)) {
  for (const Rule& rule : built_in_) {
    if (!rule.name.starts_with("eq-")) add_goals(rule.schema, schema_kinds_, terms_);
  }
  if (reasoning_.entailment == Entailment::owl_rl) add_list_goals(schema_kinds_, terms_);
}

Selection RuleBook::select(const Goals& wanted, const Schema& schema, bool with_users_rules) const {
  std::vector<Rule> rules = built_in_;
  if (reasoning_.entailment == Entailment::owl_rl)
    std::ranges::move(list_rules(schema, terms_), std::back_inserter(rules));
  if (with_users_rules) {
    std::ranges::copy(reasoning_.rules, std::back_inserter(rules));
    Goals static_kinds = reasoning_.stream_schema ? Goals(schema_kinds_.rdf_type()) : schema_kinds_;
    if (!has_windows_) static_kinds.add(unbound, unbound);
    stratify(rules, static_kinds, schema, terms_);
    for (const Rule& rule : rules) check_negation(rule);
  }
  return select_rules(rules, wanted, schema, terms_, with_users_rules);
}

Selection RuleBook::select_for_windows(Goals wanted, const Schema& schema) const {
  if (reasoning_.stream_schema) wanted.add(unbound, unbound);
  Selection selection = select(wanted, schema, true);
  if (reasoning_.stream_schema) {  // The rules join with the schema, wherever they can.
    const auto can_join = [](const Rule& rule) { return rule.is_built_in() && !rule.needs_instances; };
    std::erase_if(selection.rules, can_join);
    std::ranges::copy_if(built_in_, std::back_inserter(selection.rules), can_join);
  }
  std::erase_if(selection.rules, [&](const Rule& rule) { return !applies_to(facts_of_windows(), rule); });
  return selection;
}

// The order of the strata follows from the schema, which therefore must not follow from a negation, nor change.
void RuleBook::check_negation(const Rule& rule) const {
  if (rule.stratum == 0) return;
  if (reasoning_.stream_schema)
    throw QueryError(rule.place(), "a rule cannot depend on a negation with --stream-schema",
                     "put the schema in a --kb file");
  Goals concluded(schema_kinds_.rdf_type());
  add_goals(rule.head, concluded, terms_);
  if (std::ranges::any_of(concluded.all(), [&](Goal goal) { return schema_kinds_.covers(goal.predicate, goal.type); }))
    throw QueryError(rule.place(), "a rule that depends on a negation cannot conclude schema for --entail",
                     "conclude the members of the class instead");
}

std::vector<TermId> RuleBook::constants() const {
  std::vector<TermId> found;
  const auto add = [&](const Atoms& atoms) {
    for (const algebra::TriplePattern& atom : atoms)
      std::ranges::copy(constants_of(atom, terms_), std::back_inserter(found));
  };
  for (const std::vector<Rule>* rules : {&built_in_, &reasoning_.rules}) {
    for (const Rule& rule : *rules) {
      for (const Atoms& atoms : {rule.schema, premises_of(*rule.body), negated_in(*rule.body), rule.head}) add(atoms);
    }
  }
  return found;
}

}  // namespace millrace
