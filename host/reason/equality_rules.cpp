#include "host/reason/equality_rules.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "host/plan/bound_query.hpp"
#include "host/query/printer.hpp"
#include "host/query/traversal.hpp"
#include "host/reason/schema.hpp"

namespace millrace {
namespace {

using algebra::Constant;
using algebra::Operator;
using algebra::Pattern;
using algebra::Term;
using algebra::TriplePattern;
using algebra::Variable;

// Predicates of our own. Being literals, they match no query.
constexpr std::string_view represented_by = "\"represented by\"^^<urn:millrace:predicate>";
constexpr std::string_view value_of = "\"value of\"^^<urn:millrace:predicate>";

Term constant(std::string_view spelling) { return Constant{std::string(spelling)}; }

Rule spreading_rule(Atoms premises, TriplePattern head, std::string name = "eq-rep") {
  static const auto names = std::make_shared<const algebra::Query>(
      algebra::Query{.variables = {{"s"}, {"p"}, {"o"}, {"member"}, {"representative"}}});
  Rule rule{{make_pattern(algebra::Bgp{std::move(premises)}), {std::move(head)}}, std::move(name), names};
  rule.equality = EqualityRole::spreads;
  return rule;
}

// A copy in which no variable in a predicate's place matches `predicate`.
algebra::PatternPtr blind_to(std::string_view predicate, const Pattern& pattern) {
  const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node);
  if (bgp == nullptr)
    return std::make_shared<const Pattern>(with_inputs_replaced(pattern, std::bind_front(blind_to, predicate)));
  algebra::Filter filter{make_pattern(*bgp)};
  for (const TriplePattern& triple : bgp->triples) {
    const auto* variable = std::get_if<Variable>(&triple.predicate);
    if (variable == nullptr) continue;
    const algebra::Expression same{Operator::same_term,
                                   {{Operator::variable, {}, *variable}, {.constant = std::string(predicate)}}};
    filter.conditions.push_back({Operator::logical_not, {same}});
  }
  return filter.conditions.empty() ? filter.input : make_pattern(std::move(filter));
}

Rule for_literals(Rule rule, Variable variable) {
  const algebra::Expression is_literal{Operator::is_literal, {{Operator::variable, {}, variable}}};
  rule.body = make_pattern(algebra::Filter{rule.body, {is_literal}});
  return rule;
}

Rule transitivity_from(const Term& start) {
  const Term same_as = constant(owl("sameAs"));
  const Term y = Variable{1};
  const Term z = Variable{2};
  return spreading_rule({{start, same_as, y}, {y, same_as, z}}, {start, same_as, z}, "eq-trans");
}

// One literal never replaces another, so it could stop a fact on its way. Each is linked to its whole class instead.
std::vector<Rule> rules_for_literals() {
  const Term x = Variable{0};
  const Term y = Variable{1};
  const Term z = Variable{2};
  const Term same_as = constant(owl("sameAs"));
  const Term value = constant(value_of);
  const Rule start = for_literals(spreading_rule({{x, same_as, y}}, {x, value, y}), Variable{0});
  Rule step = spreading_rule({{x, value, y}, {y, same_as, z}}, {x, value, z});
  step.head.push_back({x, same_as, z});
  return {start, step};
}

// Those for which a rule may tell one member of a class from another.
std::set<Variable> telling_variables(const Rule& rule) {
  std::set<Variable> found;
  for_each_expression(*rule.body, [&](const algebra::Expression& expression) {
    if (expression.op == Operator::variable) found.insert(expression.variable);
  });
  const bool negates = !negations_of(*rule.body).empty();
  for_each_pattern(*rule.body, [&](const Pattern& pattern) {
    if (const auto* extend = std::get_if<algebra::Extend>(&pattern.node)) {
      for (const algebra::Extend::Binding& binding : extend->bindings) found.insert(binding.variable);
    } else if (negates || is_one_of<algebra::Values>(pattern)) {
      std::ranges::copy(in_scope_variables(pattern), std::inserter(found, found.end()));
    }
  });
  return found;
}

// Rules that copy facts between representatives and members, each once.
class Copiers {
 public:
  void serve(const Rule& rule) {
    const std::set<Variable> telling = telling_variables(rule);
    for (const Atoms& atoms : {premises_of(*rule.body), negated_in(*rule.body)}) {
      for (const TriplePattern& atom : atoms) add(atom, telling, representative, member);
    }
    for (const TriplePattern& atom : rule.head) add(atom, telling, member, representative);
  }

  void move_to(std::vector<Rule>& rules) {
    for (auto& [text, rule] : rules_) rules.push_back(std::move(rule));
  }

 private:
  static constexpr Variable member{3};
  static constexpr Variable representative{4};

  void add(const TriplePattern& atom, const std::set<Variable>& telling, Variable from, Variable to) {
    for (unsigned position = 0; position < 3; ++position) {
      const auto* variable = std::get_if<Variable>(terms_of(atom).at(position));
      if (variable == nullptr || !telling.contains(*variable)) continue;
      const TriplePattern source = with(atom, position, from);
      Rule rule =
          spreading_rule({source, {member, constant(represented_by), representative}}, with(atom, position, to));
      rules_.try_emplace(print(*rule.names, source), rule);
    }
  }

  // The atom's constants, with `variable` at one position, and a variable of its own at each other.
  static TriplePattern with(const TriplePattern& atom, unsigned position, Variable variable) {
    const auto at = [&](unsigned each) -> Term {
      const Term& term = *terms_of(atom).at(each);
      if (std::holds_alternative<Constant>(term)) return term;
      return each == position ? variable : Variable{each};
    };
    return {at(0), at(1), at(2)};
  }

  std::map<std::string, Rule> rules_;
};

// The members of one class share each key. That is no news, but in a window it brings in all the facts about them.
Rule pairing_within_class(const Rule& pairing) {
  Rule rule = one_side_of(pairing);
  const Term member = rule.head.front().object = rule.head.front().subject;
  Atoms premises = premises_of(*rule.body);
  premises.push_back({member, constant(represented_by), member});
  rule.body = make_pattern(algebra::Bgp{std::move(premises)});
  return rule;
}

// Leaves no rule that pairs the two ends of a chain. Tells whether there was one.
bool keep_to_links(std::vector<Rule>& rules) {
  const auto spreads = [](const Rule& rule) { return rule.equality == EqualityRole::spreads; };
  if (std::ranges::none_of(rules, spreads)) return false;
  const std::string same_as = owl("sameAs");
  std::erase_if(rules, [&](const Rule& rule) {
    return spreads(rule) && rule.name != "eq-sym" && rule.head.front().predicate == constant(same_as);
  });
  for (Rule& rule : rules) {
    if (spreads(rule)) rule.body = blind_to(same_as, *blind_to(value_of, *rule.body));
  }
  return true;
}

void adapt_to_representatives(std::vector<Rule>& rules) {
  Copiers copiers;
  std::vector<Rule> within_classes;
  for (const Rule& rule : rules) {
    if (!rule.is_built_in()) copiers.serve(rule);
    if (rule.equality == EqualityRole::pairs) within_classes.push_back(pairing_within_class(rule));
  }
  copiers.move_to(rules);
  std::ranges::move(within_classes, std::back_inserter(rules));
  for (Rule& rule : rules) {
    if (!rule.is_built_in() || rule.equality == EqualityRole::spreads) rule.body = blind_to(represented_by, *rule.body);
  }
}

}  // namespace

void economize_on_equality(std::vector<Rule>& rules, bool reads_equalities, const EqualTerms& equal) {
  if (!reads_equalities && keep_to_links(rules)) std::ranges::move(rules_for_literals(), std::back_inserter(rules));
  if (!equal.empty()) adapt_to_representatives(rules);
}

void spare_pairs(std::vector<Rule>& rules, bool reads_equalities, const Atoms& asked) {
  if (reads_equalities || !keep_to_links(rules)) return;
  rules.push_back(for_literals(transitivity_from(Variable{0}), Variable{0}));
  for (const TriplePattern& pattern : asked) {
    const Term& start = std::holds_alternative<Constant>(pattern.subject) ? pattern.subject : pattern.object;
    if (std::holds_alternative<Constant>(start)) rules.push_back(transitivity_from(start));
  }
}

bool needs_few_pairs(const TriplePattern& pattern) {
  return pattern.predicate == constant(owl("sameAs")) && pattern.subject != pattern.object;
}

std::vector<TimedFact> facts_about(const EqualTerms& equal, Dictionary& terms) {
  const TermId same_as = terms.intern(owl("sameAs"));
  const TermId represented = terms.intern(represented_by);
  std::vector<TimedFact> facts;
  for (const auto& [representative, members] : equal.classes()) {
    facts.push_back({{representative, same_as, representative}});
    for (const TermId member : members) facts.push_back({{member, represented, representative}});
  }
  return facts;
}

Rule one_side_of(Rule pairing) {
  Atoms premises = premises_of(*pairing.body);
  const Term& second = pairing.head.front().object;
  std::erase_if(premises, [&](const TriplePattern& atom) { return atom.subject == second || atom.object == second; });
  pairing.body = make_pattern(algebra::Bgp{std::move(premises)});
  return pairing;
}

}  // namespace millrace
