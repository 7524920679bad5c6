#include "host/plan/bound_query.hpp"

#include <algorithm>

#include "host/plan/support.hpp"

namespace millrace {
namespace {

// Empty for a variable.
std::string_view spelling_of(const algebra::Term& term) {
  const auto* constant = std::get_if<algebra::Constant>(&term);
  return constant == nullptr ? std::string_view() : constant->spelling;
}

}  // namespace

BoundQuery::BoundQuery(algebra::Query query, Dictionary& terms)
    : query_(std::move(query)), terms_(terms), outputs_(query_.selected) {
  check_supported(query_);
  bind(*query_.pattern, false);
  for (const algebra::TemplateQuad& quad : query_.construct_template) {
    for (const algebra::Term* term : terms_of(quad)) {
      const auto* variable = std::get_if<algebra::Variable>(term);
      if (variable != nullptr && std::ranges::find(outputs_, *variable) == outputs_.end())
        outputs_.push_back(*variable);
      if (variable == nullptr && !spelling_of(*term).starts_with('_')) terms_.intern(spelling_of(*term));
    }
  }
}

void BoundQuery::bind(const algebra::Pattern& pattern, bool in_window) {
  if (const auto* bgp = std::get_if<algebra::Bgp>(&pattern.node)) {
    for (const algebra::TriplePattern& triple : bgp->triples) add_leaf(triple, in_window);
  }
  for (const algebra::Pattern* input : inputs_of(pattern))
    bind(*input, in_window || std::holds_alternative<algebra::Window>(pattern.node));
  for (const algebra::Expression* expression : expressions_of(pattern)) bind(*expression);
}

void BoundQuery::bind(const algebra::Expression& expression) {
  if (expression.op == algebra::Operator::constant) terms_.intern(expression.constant);
  for (const algebra::Expression& operand : expression.operands) bind(operand);
}

void BoundQuery::add_leaf(const algebra::TriplePattern& pattern, bool in_window) {
  leaf_numbers_.emplace(&pattern, leaves_.size());
  const Leaf leaf = leaves_.emplace_back(Leaf{&pattern, in_window || window().in_default_graph, !in_window});
  std::ranges::transform(terms_of(pattern), leaf_constants_.emplace_back().begin(), [&](const algebra::Term* term) {
    return spelling_of(*term).empty() ? unbound : terms_.intern(spelling_of(*term));
  });
  if (leaf.in_window) stream_filter_.keep(spelling_of(pattern.predicate), spelling_of(pattern.object));
  if (leaf.in_kb) kb_filter_.keep(spelling_of(pattern.predicate), spelling_of(pattern.object));
}

}  // namespace millrace
