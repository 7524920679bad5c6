#include "host/reason/profiles.hpp"

#include <array>

#include "host/reason/schema.hpp"

namespace millrace {
namespace {

struct Entry {
  const char* name;
  std::size_t schema_atoms;  // How many of the premises, from the first, are about the schema.
  const char* text;
};

// clang-format off
constexpr auto rdfs_rules = std::to_array<Entry>({
  {"prp-dom", 1, "{ ?p rdfs:domain ?c . ?x ?p ?y } => { ?x a ?c }"},
  {"prp-rng", 1, "{ ?p rdfs:range ?c . ?x ?p ?y } => { ?y a ?c }"},
  {"prp-spo1", 1, "{ ?p rdfs:subPropertyOf ?q . ?x ?p ?y } => { ?x ?q ?y }"},
  {"cax-sco", 1, "{ ?c rdfs:subClassOf ?d . ?x a ?c } => { ?x a ?d }"},
  {"scm-sco", 2, "{ ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?e } => { ?c rdfs:subClassOf ?e }"},
  {"scm-spo", 2, "{ ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?r } => { ?p rdfs:subPropertyOf ?r }"},
});

// prp-eqp and cax-eqc follow from scm-eqp1 and scm-eqc1. That two properties or classes are the same is schema. One
// literal never stands for another, or two readings of a functional property would change every use of their numbers.
constexpr auto owl_rules = std::to_array<Entry>({
  {"eq-sym", 0, "{ ?x owl:sameAs ?y } => { ?y owl:sameAs ?x }"},
  {"eq-trans", 0, "{ ?x owl:sameAs ?y . ?y owl:sameAs ?z } => { ?x owl:sameAs ?z }"},
  {"eq-rep-s", 0, "{ ?s owl:sameAs ?t . ?s ?p ?o } => { ?t ?p ?o }"},
  {"eq-rep-p", 1, "{ ?p owl:sameAs ?q . ?s ?p ?o } => { ?s ?q ?o }"},
  {"eq-rep-o", 0, "{ ?o owl:sameAs ?t . ?s ?p ?o FILTER(!(sameTerm(?p, rdf:type) || isLiteral(?o) && isLiteral(?t))) }"
                  "=> { ?s ?p ?t }"},
  {"eq-rep-o", 1, "{ ?c owl:sameAs ?d . ?x a ?c } => { ?x a ?d }"},
  {"eq-diff1", 0, "{ ?x owl:differentFrom ?y ; owl:sameAs ?y } => false"},
  {"eq-diff1", 0, "{ ?x owl:differentFrom ?x } => false"},
  {"dt-diff", 0, "{ ?x owl:sameAs ?y FILTER(isLiteral(?x) && isLiteral(?y) && ?x != ?y && STR(?x) <= STR(?y)) }"
                 "=> false"},
  {"prp-fp", 1, "{ ?p a owl:FunctionalProperty . ?x ?p ?y , ?z FILTER(isLiteral(?y) && isLiteral(?z) && ?y != ?z) }"
                "=> false"},

  {"prp-fp", 1, "{ ?p a owl:FunctionalProperty . ?x ?p ?y , ?z FILTER(!sameTerm(?y, ?z)) } => { ?y owl:sameAs ?z }"},
  {"prp-ifp", 1, "{ ?p a owl:InverseFunctionalProperty . ?x ?p ?z . ?y ?p ?z FILTER(!sameTerm(?x, ?y)) }"
                 "=> { ?x owl:sameAs ?y }"},
  {"prp-irp", 1, "{ ?p a owl:IrreflexiveProperty . ?x ?p ?x } => false"},
  {"prp-symp", 1, "{ ?p a owl:SymmetricProperty . ?x ?p ?y } => { ?y ?p ?x }"},
  {"prp-asyp", 1, "{ ?p a owl:AsymmetricProperty . ?x ?p ?y . ?y ?p ?x } => false"},
  {"prp-trp", 1, "{ ?p a owl:TransitiveProperty . ?x ?p ?y . ?y ?p ?z } => { ?x ?p ?z }"},
  {"prp-pdw", 1, "{ ?p owl:propertyDisjointWith ?q . ?x ?p ?y ; ?q ?y } => false"},
  {"prp-inv1", 1, "{ ?p owl:inverseOf ?q . ?x ?p ?y } => { ?y ?q ?x }"},
  {"prp-inv2", 1, "{ ?p owl:inverseOf ?q . ?x ?q ?y } => { ?y ?p ?x }"},
  {"prp-npa1", 3, "{ ?n owl:sourceIndividual ?x ; owl:assertionProperty ?p ; owl:targetIndividual ?y . ?x ?p ?y }"
                  "=> false"},
  {"prp-npa2", 3, "{ ?n owl:sourceIndividual ?x ; owl:assertionProperty ?p ; owl:targetValue ?y . ?x ?p ?y } => false"},

  {"cls-nothing2", 0, "{ ?x a owl:Nothing } => false"},
  {"cls-com", 1, "{ ?c owl:complementOf ?d . ?x a ?c , ?d } => false"},
  {"cls-svf1", 2, "{ ?r owl:someValuesFrom ?c ; owl:onProperty ?p . ?x ?p ?y . ?y a ?c } => { ?x a ?r }"},
  {"cls-svf2", 2, "{ ?r owl:someValuesFrom owl:Thing ; owl:onProperty ?p . ?x ?p ?y } => { ?x a ?r }"},
  {"cls-avf", 2, "{ ?r owl:allValuesFrom ?c ; owl:onProperty ?p . ?x a ?r ; ?p ?y } => { ?y a ?c }"},
  {"cls-hv1", 2, "{ ?r owl:hasValue ?y ; owl:onProperty ?p . ?x a ?r } => { ?x ?p ?y }"},
  {"cls-hv2", 2, "{ ?r owl:hasValue ?y ; owl:onProperty ?p . ?x ?p ?y } => { ?x a ?r }"},
  {"cls-maxc1", 2, "{ ?r owl:maxCardinality 0 ; owl:onProperty ?p . ?x a ?r ; ?p ?y } => false"},
  {"cls-maxc2", 2, "{ ?r owl:maxCardinality 1 ; owl:onProperty ?p . ?x a ?r ; ?p ?y , ?z"
                   "  FILTER(!sameTerm(?y, ?z)) } => { ?y owl:sameAs ?z }"},
  {"cls-maxqc1", 3, "{ ?r owl:maxQualifiedCardinality 0 ; owl:onProperty ?p ; owl:onClass ?c ."
                    "  ?x a ?r ; ?p ?y . ?y a ?c } => false"},
  {"cls-maxqc2", 3, "{ ?r owl:maxQualifiedCardinality 0 ; owl:onProperty ?p ; owl:onClass owl:Thing ."
                    "  ?x a ?r ; ?p ?y } => false"},
  {"cls-maxqc3", 3, "{ ?r owl:maxQualifiedCardinality 1 ; owl:onProperty ?p ; owl:onClass ?c ."
                    "  ?x a ?r ; ?p ?y , ?z . ?y a ?c . ?z a ?c FILTER(!sameTerm(?y, ?z)) }"
                    "=> { ?y owl:sameAs ?z }"},
  {"cls-maxqc4", 3, "{ ?r owl:maxQualifiedCardinality 1 ; owl:onProperty ?p ; owl:onClass owl:Thing ."
                    "  ?x a ?r ; ?p ?y , ?z FILTER(!sameTerm(?y, ?z)) } => { ?y owl:sameAs ?z }"},
  {"cax-dw", 1, "{ ?c owl:disjointWith ?d . ?x a ?c , ?d } => false"},

  {"scm-cls", 1, "{ ?c a owl:Class }"
                 "=> { ?c rdfs:subClassOf ?c ; owl:equivalentClass ?c . owl:Nothing rdfs:subClassOf ?c }"},
  {"scm-eqc1", 1, "{ ?c owl:equivalentClass ?d } => { ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?c }"},
  {"scm-eqc2", 2, "{ ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?c } => { ?c owl:equivalentClass ?d }"},
  {"scm-op", 1, "{ ?p a owl:ObjectProperty } => { ?p rdfs:subPropertyOf ?p ; owl:equivalentProperty ?p }"},
  {"scm-dp", 1, "{ ?p a owl:DatatypeProperty } => { ?p rdfs:subPropertyOf ?p ; owl:equivalentProperty ?p }"},
  {"scm-eqp1", 1, "{ ?p owl:equivalentProperty ?q } => { ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?p }"},
  {"scm-eqp2", 2, "{ ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?p } => { ?p owl:equivalentProperty ?q }"},
  {"scm-dom1", 2, "{ ?p rdfs:domain ?c . ?c rdfs:subClassOf ?d } => { ?p rdfs:domain ?d }"},
  {"scm-dom2", 2, "{ ?q rdfs:domain ?c . ?p rdfs:subPropertyOf ?q } => { ?p rdfs:domain ?c }"},
  {"scm-rng1", 2, "{ ?p rdfs:range ?c . ?c rdfs:subClassOf ?d } => { ?p rdfs:range ?d }"},
  {"scm-rng2", 2, "{ ?q rdfs:range ?c . ?p rdfs:subPropertyOf ?q } => { ?p rdfs:range ?c }"},
  {"scm-hv", 5, "{ ?r owl:hasValue ?y ; owl:onProperty ?p . ?p rdfs:subPropertyOf ?q ."
                "  ?s owl:onProperty ?q ; owl:hasValue ?y } => { ?r rdfs:subClassOf ?s }"},
  {"scm-svf1", 5, "{ ?r owl:someValuesFrom ?c ; owl:onProperty ?p . ?c rdfs:subClassOf ?d ."
                  "  ?s owl:someValuesFrom ?d ; owl:onProperty ?p } => { ?r rdfs:subClassOf ?s }"},
  {"scm-svf2", 5, "{ ?r owl:someValuesFrom ?c ; owl:onProperty ?p . ?p rdfs:subPropertyOf ?q ."
                  "  ?s owl:onProperty ?q ; owl:someValuesFrom ?c } => { ?r rdfs:subClassOf ?s }"},
  {"scm-avf1", 5, "{ ?r owl:allValuesFrom ?c ; owl:onProperty ?p . ?c rdfs:subClassOf ?d ."
                  "  ?s owl:allValuesFrom ?d ; owl:onProperty ?p } => { ?r rdfs:subClassOf ?s }"},
  {"scm-avf2", 5, "{ ?r owl:allValuesFrom ?c ; owl:onProperty ?p . ?p rdfs:subPropertyOf ?q ."
                  "  ?s owl:onProperty ?q ; owl:allValuesFrom ?c } => { ?s rdfs:subClassOf ?r }"},
});
// clang-format on

EqualityRole equality_role_of(const Rule& rule) {
  if (rule.name == "eq-diff1" || rule.name == "dt-diff") return EqualityRole::checks;
  if (rule.name.starts_with("eq-")) return rule.schema.empty() ? EqualityRole::spreads : EqualityRole::none;
  const algebra::Term same_as = algebra::Constant{owl("sameAs")};
  return !rule.head.empty() && rule.head.front().predicate == same_as ? EqualityRole::pairs : EqualityRole::none;
}

Rule built_in_rule(std::string name, std::size_t schema_atoms, std::string_view text) {
  const std::string prologue =
      "PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> "
      "PREFIX owl: <http://www.w3.org/2002/07/owl#>\n";
  Rule rule = rules_of(parse_rules(prologue + std::string(text), name, "")).front();
  rule.spares_classes = name == "eq-rep-o" && schema_atoms == 0;
  rule.name = std::move(name);
  const auto premise = [&](const algebra::TriplePattern& triple) {
    if (rule.schema.size() == schema_atoms) return make_pattern(algebra::Bgp{{triple}});
    rule.schema.push_back(triple);
    return make_pattern(algebra::Bgp{});
  };
  rule.body = rewritten(*rule.body, premise, {});
  rule.needs_instances = rule.name.starts_with("cls-max");  // Only a Schema knows a cardinality by its value.
  rule.equality = equality_role_of(rule);
  return rule;
}

}  // namespace

std::vector<Rule> rules_of(Entailment entailment) {
  std::vector<Rule> rules;
  const auto add = [&](const auto& entries) {
    for (const Entry& entry : entries) rules.push_back(built_in_rule(entry.name, entry.schema_atoms, entry.text));
  };
  if (entailment != Entailment::none) add(rdfs_rules);
  if (entailment == Entailment::owl_rl) add(owl_rules);
  return rules;
}

}  // namespace millrace
