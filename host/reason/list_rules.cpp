#include "host/reason/list_rules.hpp"

#include <algorithm>
#include <array>

#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

using algebra::Constant;
using algebra::Term;
using algebra::Variable;
using Terms = std::vector<Term>;

constexpr auto list_properties = std::to_array<std::string_view>(
    {"intersectionOf", "unionOf", "oneOf", "propertyChainAxiom", "hasKey", "members", "distinctMembers"});
constexpr auto list_classes =
    std::to_array<std::string_view>({"AllDifferent", "AllDisjointClasses", "AllDisjointProperties"});

Term variable(std::size_t number) { return static_cast<Variable>(number); }

constexpr std::size_t longest_list_of_pairs = 8;

algebra::PatternPtr where_different(algebra::PatternPtr pattern, Variable a, Variable b) {
  using algebra::Operator;
  const algebra::Expression same{Operator::same_term, {{Operator::variable, {}, a}, {Operator::variable, {}, b}}};
  return make_pattern(algebra::Filter{std::move(pattern), {{Operator::logical_not, {same}}}});
}

// With the two terms for the variables 2 and 3.
Atoms with_pair(Atoms atoms, const Term& first, const Term& second) {
  for (algebra::TriplePattern& atom : atoms) {
    for (Term* term : {&atom.subject, &atom.predicate, &atom.object}) {
      if (*term == variable(2) || *term == variable(3)) *term = *term == variable(2) ? first : second;
    }
  }
  return atoms;
}

class ListRules {
 public:
  ListRules(const Schema& schema, const Dictionary& terms) : schema_(schema), terms_(terms) {}

  std::vector<Rule> make() && {
    for_each_list("intersectionOf", [&](const Term& owner, const Terms& classes) {
      Atoms premises;
      for (const Term& part : classes) {
        premises.push_back({x_, type_, part});
        add("scm-int", {}, {{owner, sub_class_, part}});
      }
      add("cls-int1", premises, {{x_, type_, owner}});
    });
    for_each_list("unionOf", [&](const Term& owner, const Terms& classes) {
      for (const Term& part : classes) add("scm-uni", {}, {{part, sub_class_, owner}});
    });
    for_each_list("oneOf", [&](const Term& owner, const Terms& members) {
      Atoms memberships;
      for (const Term& member : members) memberships.push_back({member, type_, owner});
      add("cls-oo", {}, memberships);
    });
    for_each_list("propertyChainAxiom", [&](const Term& owner, const Terms& links) {
      Atoms premises;
      for (const Term& link : links)
        premises.push_back({variable(premises.size()), link, variable(premises.size() + 1)});
      add("prp-spo2", premises, {{x_, owner, variable(links.size())}});
    });
    for_each_list("hasKey", [&](const Term& owner, const Terms& keys) { add_key(owner, keys); });
    for (const std::string_view property : {"members", "distinctMembers"})
      for_each_list(property, [&](const Term& owner, const Terms& members) { add_disjoint(owner, members); });
    return std::move(rules_);
  }

 private:
  template <class Visit>
  void for_each_list(std::string_view property, const Visit& visit) {
    for (const Triple& triple : schema_.find(unbound, terms_.find(owl(property)), unbound)) {
      Terms items;
      for (const TermId item : schema_.list(triple[2])) items.push_back(constant(item));
      axiom_ = {constant(triple[0]), constant(triple[1]), constant(triple[2])};
      if (!items.empty()) visit(axiom_.subject, items);
    }
  }

  [[nodiscard]] Term constant(TermId term) const { return Constant{std::string(terms_.text(term))}; }

  void add_key(const Term& owner, const Terms& keys) {
    Atoms premises{{x_, type_, owner}};
    for (std::size_t key = 0; key < keys.size(); ++key) {
      for (const Term& holder : {x_, y_}) premises.push_back({holder, keys[key], variable(key + 2)});
    }
    premises.push_back({y_, type_, owner});
    add("prp-key", premises, {{x_, same_as_, y_}});
    rules_.back().body = where_different(rules_.back().body, Variable{0}, Variable{1});
    rules_.back().equality = EqualityRole::pairs;
  }

  void add_disjoint(const Term& owner, const Terms& members) {
    const auto is_a = [&](std::string_view name) {
      const TermId wanted = terms_.find(owl(name));
      const auto types =
          schema_.find(terms_.find(std::get<Constant>(owner).spelling), terms_.find(vocabulary::rdf_type), unbound);
      return std::ranges::any_of(types, [&](const Triple& triple) { return triple[2] == wanted; });
    };
    const Term a = variable(2);
    const Term b = variable(3);
    if (is_a("AllDifferent")) add_for_pairs("eq-diff2", {{a, same_as_, b}}, members);
    if (is_a("AllDisjointClasses")) add_for_pairs("cax-adc", {{x_, type_, a}, {x_, type_, b}}, members);
    if (is_a("AllDisjointProperties")) add_for_pairs("prp-adp", {{x_, a, y_}, {x_, b, y_}}, members);
  }

  // A contradiction for any two members as the variables 2 and 3. A short list gets a rule for each pair, which then
  // reads only their triples.
  void add_for_pairs(const std::string& name, const Atoms& premises, const Terms& members) {
    if (members.size() <= longest_list_of_pairs) {
      for (std::size_t i = 0; i < members.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) add(name, with_pair(premises, members[j], members[i]), {});
      }
      return;
    }
    add(name, premises, {});
    algebra::Join join{{rules_.back().body}};
    for (const Variable each : {Variable{2}, Variable{3}}) {
      algebra::Values values{{each}};
      for (const Term& member : members) values.rows.push_back({std::get<Constant>(member)});
      join.operands.push_back(make_pattern(std::move(values)));
    }
    rules_.back().body = where_different(make_pattern(std::move(join)), Variable{2}, Variable{3});
  }

  // With no head, it is a contradiction.
  void add(std::string name, Atoms premises, Atoms head) {
    while (names_->variables.size() < premises.size() + 3)
      names_->variables.push_back({"v" + std::to_string(names_->variables.size())});
    const bool is_contradiction = head.empty();
    rules_.push_back({{make_pattern(algebra::Bgp{std::move(premises)}), std::move(head), is_contradiction},
                      std::move(name),
                      names_});
    rules_.back().needs_instances = true;
    if (!is_contradiction) rules_.back().axioms = {axiom_};
  }

  const Schema& schema_;
  const Dictionary& terms_;
  std::shared_ptr<algebra::Query> names_ = std::make_shared<algebra::Query>();
  std::vector<Rule> rules_;
  algebra::TriplePattern axiom_;  // That rules are being made for.
  Term x_ = variable(0);
  Term y_ = variable(1);
  Term type_ = Constant{std::string(vocabulary::rdf_type)};
  Term sub_class_ = Constant{"<http://www.w3.org/2000/01/rdf-schema#subClassOf>"};
  Term same_as_ = Constant{owl("sameAs")};
};

}  // namespace

void add_list_goals(Goals& goals, Dictionary& terms) {
  for (const std::string_view name : list_properties) goals.add(terms.intern(owl(name)), unbound);
  for (const std::string_view name : list_classes) goals.add(goals.rdf_type(), terms.intern(owl(name)));
  for (const std::string_view link : {vocabulary::rdf_first, vocabulary::rdf_rest})
    goals.add(terms.intern(link), unbound);
}

bool has_list(std::string_view predicate) {
  return std::ranges::any_of(list_properties, [&](std::string_view name) { return predicate == owl(name); });
}

std::vector<Rule> list_rules(const Schema& schema, const Dictionary& terms) { return ListRules(schema, terms).make(); }

}  // namespace millrace
