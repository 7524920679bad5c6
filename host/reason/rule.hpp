// A rule over triples, whether a user wrote it or an entailment regime has it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host/query/rule_parser.hpp"

namespace millrace {

using Atoms = std::vector<algebra::TriplePattern>;

// What a built-in rule does with owl:sameAs between individuals.
enum class EqualityRole : std::uint8_t {
  none,
  spreads,  // It copies facts to equal terms, equalities included.
  checks,   // It finds terms that cannot be equal.
  pairs,    // It equates two terms that share a key.
};

struct Rule : algebra::WrittenRule {
  std::string name;                             // In its standard. Empty for a user's.
  std::shared_ptr<const algebra::Query> names;  // Of its file.
  Atoms schema;                                 // More premises, which the KB alone answers.
  Atoms axioms;                                 // What those were, in an instance that has the schema's terms in it.
  bool needs_instances = false;                 // It cannot join with the schema.
  bool spares_classes = false;                  // It is not needed for rdf:type, which another rule sees to.
  EqualityRole equality = EqualityRole::none;

  // Of a user's rule. The built-in ones are in every stratum.
  unsigned stratum = 0;
  bool is_per_window = false;  // A stream can take its conclusions away, so none goes into the KB.

  [[nodiscard]] bool is_built_in() const { return !name.empty(); }
  [[nodiscard]] Place place() const { return place_of(*names, range); }

  // Its name, or else its file and line.
  [[nodiscard]] std::string title() const;
};

// Throws QueryError for a rule that is unsafe, or is more than Datalog with FILTER, BIND, VALUES and negation.
std::vector<Rule> rules_of(algebra::RuleFile file);

// The patterns of MINUS and NOT EXISTS in a body, the outermost only.
std::vector<const algebra::Pattern*> negations_of(const algebra::Pattern& body);

// The triple patterns outside those, in order, and the ones inside.
Atoms premises_of(const algebra::Pattern& body);
Atoms negated_in(const algebra::Pattern& body);

// A copy of a body, with each premise and each negation replaced.
algebra::PatternPtr rewritten(const algebra::Pattern& body,
                              const std::function<algebra::PatternPtr(const algebra::TriplePattern&)>& premise,
                              const std::function<algebra::PatternPtr(const algebra::Pattern&)>& negation);

inline algebra::PatternPtr make_pattern(algebra::Pattern::Node node) {
  return std::make_shared<const algebra::Pattern>(algebra::Pattern{std::move(node)});
}

}  // namespace millrace
