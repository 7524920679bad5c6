// What one --why asks about: a fact, or a triple pattern.
#pragma once

#include <span>
#include <string>

#include "host/reason/rule.hpp"
#include "kb/dictionary.hpp"
#include "kb/triple.hpp"

namespace millrace {

class Question {
 public:
  // The text may use the prefixes of the query and of the rules, and the standards' own. It adds its constants to
  // `terms`. Throws SyntaxError.
  Question(std::string text, const algebra::Query& query, std::span<const Rule> rules, Dictionary& terms);

  // As in a query, a variable does not match where that would not be legal RDF.
  [[nodiscard]] bool matches(const Triple& fact, const BatchTerms& terms) const;

  [[nodiscard]] const algebra::TriplePattern& pattern() const { return pattern_; }
  [[nodiscard]] const Triple& constants() const { return constants_; }  // Unbound for each variable.
  [[nodiscard]] const algebra::Query& names() const { return names_; }

 private:
  algebra::Query names_;
  algebra::TriplePattern pattern_;
  Triple constants_{};
};

}  // namespace millrace
