#include "host/reason/rule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/plan/bound_query.hpp"
#include "host/plan/formula.hpp"
#include "host/query/printer.hpp"
#include "host/query/traversal.hpp"

namespace millrace {
namespace {

using algebra::Pattern;

void add_negations(const algebra::Expression& expression, std::vector<const Pattern*>& found) {
  if (expression.pattern) found.push_back(expression.pattern.get());
  for (const algebra::Expression& operand : expression.operands) add_negations(operand, found);
}

// Calls visit(pattern) for the body and for all below it that is not negated.
template <class Visit>
void for_each_positive(const Pattern& body, const Visit& visit) {
  visit(body);
  std::vector<const Pattern*> inputs = inputs_of(body);
  if (is_one_of<algebra::Minus>(body)) inputs.resize(1);
  for (const Pattern* input : inputs) for_each_positive(*input, visit);
}

void add_triples(const Pattern& pattern, Atoms& atoms) {
  if (const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node))
    atoms.insert(atoms.end(), bgp->triples.begin(), bgp->triples.end());
}

class Checker {
 public:
  explicit Checker(const Rule& rule) : rule_(rule) {}

  void check() {
    for_each_pattern(*rule_.body, [&](const Pattern& pattern) { check_kind(pattern); });
    for_each_expression(*rule_.body, [&](const algebra::Expression& expression) { check_call(expression); });
    for_each_positive(*rule_.body, [&](const Pattern& pattern) { check_conditions(pattern); });
    const std::vector<algebra::Variable> bound = in_scope_variables(*rule_.body);
    for (const algebra::TriplePattern& triple : rule_.head) {
      for (const algebra::Term* term : terms_of(triple)) {
        if (const auto* variable = std::get_if<algebra::Variable>(term)) {
          check_bound(*variable, bound, triple.range);
        } else if (std::get<algebra::Constant>(*term).spelling.starts_with('_')) {
          fail(triple.range, "a rule cannot make a blank node", "make an IRI with BIND(IRI(CONCAT(...)) AS ?name)");
        }
      }
    }
  }

 private:
  void check_kind(const Pattern& pattern) {
    if (!is_one_of<algebra::Bgp, algebra::Join, algebra::Filter, algebra::Extend, algebra::Minus, algebra::Values>(
            pattern)) {
      fail(pattern.range, fmt::format("a rule cannot have {}", name_of(pattern)),
           is_one_of<algebra::Union, algebra::LeftJoin, algebra::Path>(pattern) ? "write it as several rules" : "");
    }
    for (const algebra::Expression* expression : expressions_of(pattern))
      bind_expression(*rule_.names, *expression, unused_);
    Atoms triples;
    add_triples(pattern, triples);
    for (const algebra::TriplePattern& triple : triples) {
      const auto* predicate = std::get_if<algebra::Constant>(&triple.predicate);
      if (predicate != nullptr && predicate->spelling.starts_with("<http://www.w3.org/2000/10/swap/"))
        fail(triple.range, "N3's built-in predicates are not evaluated", "write FILTER or BIND between the braces");
    }
  }

  void check_call(const algebra::Expression& expression) const {
    if (expression.op == algebra::Operator::exists)
      fail(expression.range, "a rule cannot have EXISTS", "make its triples premises, or write NOT EXISTS for !EXISTS");
    if (expression.op == algebra::Operator::timestamp || dependence_of(expression) != Dependence::none)
      fail(expression.range, "a rule's values must follow from its premises alone", "compute this in the query");
  }

  void check_conditions(const Pattern& pattern) const {
    if (!is_one_of<algebra::Filter, algebra::Extend>(pattern)) return;
    std::vector<algebra::Variable> bound = in_scope_variables(*inputs_of(pattern).front());
    const auto* extend = std::get_if<algebra::Extend>(&pattern.node);
    const std::vector<const algebra::Expression*> expressions = expressions_of(pattern);
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      check_operands(*expressions[i], bound);
      if (extend != nullptr) bound.push_back(extend->bindings[i].variable);
    }
  }

  void check_operands(const algebra::Expression& expression, const std::vector<algebra::Variable>& bound) const {
    if (expression.op == algebra::Operator::variable) check_bound(expression.variable, bound, expression.range);
    for (const algebra::Expression& operand : expression.operands) check_operands(operand, bound);
  }

  void check_bound(algebra::Variable variable, const std::vector<algebra::Variable>& bound,
                   algebra::SourceRange range) const {
    if (std::ranges::count(bound, variable) > 0) return;
    fail(range, fmt::format("the rule is unsafe: no premise binds {}", print(*rule_.names, algebra::Term(variable))),
         negations_of(*rule_.body).empty() ? "" : "a variable inside a negation binds nothing outside it");
  }

  [[noreturn]] void fail(algebra::SourceRange range, const std::string& message, const std::string& help) const {
    throw QueryError(place_of(*rule_.names, range), message, help);
  }

  const Rule& rule_;
  Dictionary unused_;
};

}  // namespace

std::string Rule::title() const { return is_built_in() ? name : fmt::format("{}:{}", names->source, place().line); }

std::vector<Rule> rules_of(algebra::RuleFile file) {
  const auto names = std::make_shared<const algebra::Query>(std::move(file.names));
  std::vector<Rule> rules;
  for (algebra::WrittenRule& written : file.rules)
    Checker(rules.emplace_back(Rule{std::move(written), {}, names})).check();
  return rules;
}

std::vector<const Pattern*> negations_of(const Pattern& body) {
  std::vector<const Pattern*> found;
  for_each_positive(body, [&](const Pattern& pattern) {
    for (const algebra::Expression* expression : expressions_of(pattern)) add_negations(*expression, found);
    if (const auto* minus = std::get_if<algebra::Minus>(&pattern.node)) {
      for (const algebra::PatternPtr& subtracted : minus->subtracted) found.push_back(subtracted.get());
    }
  });
  return found;
}

Atoms premises_of(const Pattern& body) {
  Atoms atoms;
  for_each_positive(body, [&](const Pattern& pattern) { add_triples(pattern, atoms); });
  return atoms;
}

Atoms negated_in(const Pattern& body) {
  Atoms atoms;
  for (const Pattern* negation : negations_of(body))
    for_each_pattern(*negation, [&](const Pattern& pattern) { add_triples(pattern, atoms); });
  return atoms;
}

algebra::PatternPtr rewritten(const Pattern& body,
                              const std::function<algebra::PatternPtr(const algebra::TriplePattern&)>& premise,
                              const std::function<algebra::PatternPtr(const Pattern&)>& negation) {
  const std::vector<const Pattern*> negations = negations_of(body);
  const std::function<algebra::PatternPtr(const Pattern&)> rewrite = [&](const Pattern& pattern) {
    if (std::ranges::count(negations, &pattern) > 0) return negation(pattern);
    const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node);
    if (bgp == nullptr || bgp->triples.empty())
      return std::make_shared<const Pattern>(with_inputs_replaced(pattern, rewrite));
    algebra::Join join;
    std::ranges::transform(bgp->triples, std::back_inserter(join.operands), premise);
    return make_pattern(std::move(join));
  };
  return rewrite(body);
}

}  // namespace millrace
