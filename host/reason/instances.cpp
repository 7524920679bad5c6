#include "host/reason/instances.hpp"

#include <algorithm>
#include <map>

#include "host/reason/fact_rows.hpp"
#include "host/reason/list_rules.hpp"
#include "host/reason/selection.hpp"

namespace millrace {
namespace {

// Finds the KB's facts behind the axioms that were compiled into a rule.
class AxiomSources {
 public:
  AxiomSources(const ClosedKb& kb, Dictionary& terms) : schema_(kb.schema), terms_(terms) {
    const std::array predicates{terms.find(owl("maxCardinality")), terms.find(owl("maxQualifiedCardinality"))};
    for (std::uint32_t row = 0; row < kb.facts.size; ++row) {
      const Triple fact = fact_at(kb.facts, row).triple;
      if (std::ranges::count(predicates, fact[1]) == 0) continue;
      TermId& written =
          cardinalities_.try_emplace({fact[0], fact[1], plain_cardinality(fact[2], terms)}, fact[2]).first->second;
      if (terms.text(fact[2]) < terms.text(written)) written = fact[2];
    }
  }

  [[nodiscard]] std::vector<Triple> of(const algebra::TriplePattern& axiom) const {
    std::vector<Triple> facts{constants_of(axiom, terms_)};
    Triple& own = facts.front();
    if (const auto found = cardinalities_.find(own); found != cardinalities_.end()) own[2] = found->second;
    if (has_list(terms_.text(own[1]))) std::ranges::copy(schema_.list_triples(own[2]), std::back_inserter(facts));
    return facts;
  }

 private:
  const Schema& schema_;
  Dictionary& terms_;
  std::map<Triple, TermId> cardinalities_;  // From each as the Schema has it, to its number as it is written.
};

RuleLayout layout_of(const Rule& rule, FactsOf facts, const AxiomSources& sources, Dictionary& terms) {
  const auto add = [&](const Atoms& atoms, std::vector<RuleLayout::Atom>& laid_out) {
    for (const algebra::TriplePattern& atom : atoms) {
      std::ranges::transform(terms_of(atom), laid_out.emplace_back().begin(), [&](const algebra::Term* term) {
        if (const auto* variable = std::get_if<algebra::Variable>(term))
          return RuleLayout::Cell{.column = column_of(rule, *variable)};
        return RuleLayout::Cell{terms.intern(std::get<algebra::Constant>(*term).spelling)};
      });
    }
  };
  RuleLayout layout{&rule};
  for (const algebra::TriplePattern& axiom : rule.axioms) {
    for (const Triple& fact : sources.of(axiom)) layout.premises.push_back({{{fact[0]}, {fact[1]}, {fact[2]}}});
  }
  layout.schema_premises = layout.premises.size() + (facts == FactsOf::window ? rule.schema.size() : 0);
  add(rule.schema, layout.premises);
  add(premises_of(*rule.body), layout.premises);
  add(rule.head, layout.conclusions);
  return layout;
}

}  // namespace

Triple Instances::filled(const RuleLayout::Atom& atom, std::uint32_t instance) const {
  Triple triple{};
  std::ranges::transform(atom, triple.begin(), [&](RuleLayout::Cell cell) {
    return cell.constant != unbound ? cell.constant : rows_.column(cell.column)[instance];
  });
  return triple;
}

TermId Instances::value_of(algebra::Variable variable, std::uint32_t instance) const {
  return rows_.column(column_of(*layout(instance).rule, variable))[instance];
}

std::strong_ordering Instances::compare(std::uint32_t one, std::uint32_t other, const BatchTerms& terms) const {
  for (std::uint32_t column = 0; column < rows_.width; ++column) {
    const TermId left = rows_.column(column)[one];
    const TermId right = rows_.column(column)[other];
    if (left == right) continue;
    if (column == 0 || left == unbound || right == unbound) return left <=> right;
    return terms[left].text() <=> terms[right].text();
  }
  return std::strong_ordering::equal;
}

InstanceFinder::InstanceFinder(std::vector<Rule> rules, FactsOf facts, const ClosedKb& kb, Dictionary& terms)
    : rules_(std::move(rules)) {
  std::erase_if(rules_, [&](const Rule& rule) { return rule.is_contradiction || !applies_to(facts, rule); });
  const AxiomSources sources(kb, terms);
  for (const Rule& rule : rules_) layouts_.push_back(layout_of(rule, facts, sources, terms));
  if (!rules_.empty()) program_.emplace(pointers_to(rules_), facts, Yield::instances, terms);
}

void InstanceFinder::plan(const Partition& kb) {
  if (program_) program_->plan(kb, true);
}

Instances InstanceFinder::find(const Rows& closed, Dictionary& new_terms, const Solve& solve) const {
  return {program_ ? program_->run(closed, new_terms, {.evaluations = 1}, solve).rows : Rows(), layouts_};
}

}  // namespace millrace
