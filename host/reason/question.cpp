#include "host/reason/question.hpp"

#include <algorithm>

#include "host/plan/bound_query.hpp"
#include "host/query/query_reader.hpp"
#include "host/reason/fact_rows.hpp"
#include "host/reason/selection.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

// Of two with one name, the first counts.
std::vector<algebra::Prefix> prefixes_of(const algebra::Query& query, std::span<const Rule> rules) {
  std::vector<algebra::Prefix> prefixes = query.prefixes;
  const auto add = [&](const algebra::Prefix& prefix) {
    if (std::ranges::count(prefixes, prefix.name, &algebra::Prefix::name) == 0) prefixes.push_back(prefix);
  };
  for (const Rule& rule : rules) std::ranges::for_each(rule.names->prefixes, add);
  for (const char* name : {"rdf", "rdfs", "owl", "xsd"}) add({name, std::string(customary_iri(name))});
  return prefixes;
}

algebra::Term read_term(algebra::QueryReader& reader, std::string_view expected) {
  if (reader.at_variable()) return reader.read_variable();
  if (!reader.at_constant())
    reader.fail_expecting(expected, "--why takes one triple of IRIs, literals and variables, such as '?x a :Alarm'");
  return algebra::Constant{reader.read_constant(expected)};
}

algebra::TriplePattern read_pattern(algebra::Query& names) {
  const Limits limits;
  algebra::QueryReader reader(names, limits);
  reader.read_prologue();
  algebra::TriplePattern pattern{read_term(reader, "a subject")};
  const bool is_type = reader.token().is_exactly("a") && reader.accept("a");
  pattern.predicate = is_type ? algebra::Constant{std::string(vocabulary::rdf_type)} : read_term(reader, "a predicate");
  pattern.object = read_term(reader, "an object");
  reader.accept(".");
  if (reader.token().kind != TokenKind::end)
    reader.fail_expecting("the end of the triple", "repeat --why for each further one");
  return pattern;
}

}  // namespace

Question::Question(std::string text, const algebra::Query& query, std::span<const Rule> rules, Dictionary& terms)
    : names_{.source = "--why", .text = std::move(text), .base = query.base, .prefixes = prefixes_of(query, rules)},
      pattern_(read_pattern(names_)),
      constants_(constants_of(pattern_, terms)) {}

bool Question::matches(const Triple& fact, const BatchTerms& terms) const {
  if (!millrace::matches(constants_, fact)) return false;
  if (constants_[0] == unbound && terms[fact[0]].text().starts_with('"')) return false;
  if (constants_[1] == unbound && !terms[fact[1]].text().starts_with('<')) return false;
  const auto written = terms_of(pattern_);
  for (unsigned position = 0; position < 3; ++position) {
    const unsigned next = (position + 1) % 3;
    if (*written.at(position) == *written.at(next) && fact.at(position) != fact.at(next)) return false;
  }
  return true;
}

}  // namespace millrace
