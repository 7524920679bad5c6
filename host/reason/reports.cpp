#include "host/reason/reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "host/query/printer.hpp"
#include "io/text/vocabulary.hpp"
#include "io/timestamp.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_reports = 100;

}  // namespace

void Reports::schema_in_stream(const Rows& facts, const Goals& schema_kinds, const BatchTerms& terms) {
  if (has_told_of_schema_) return;
  for (std::uint32_t row = 0; row < facts.size; ++row) {
    const TermId predicate = facts.column(1)[row];
    if (!schema_kinds.covers(predicate, facts.column(2)[row])) continue;
    if (terms[predicate].text() == vocabulary::rdf_first || terms[predicate].text() == vocabulary::rdf_rest) continue;
    if (has_told_of_schema_.exchange(true)) return;
    const auto shown = [&](unsigned position) {
      return print_spelling(query_, terms[facts.column(position)[row]].text());
    };
    warn_(Error(Place{query_.source},
                fmt::format("the stream has a schema triple, which counts as plain data: {} {} {}", shown(0), shown(1),
                            shown(2)),
                "move it to a --kb file, or add --stream-schema"));
    return;
  }
}

void Reports::contradictions(std::span<const Contradiction> found, std::span<const Moment> moments) {
  if (found.empty()) return;
  std::map<std::string, std::uint32_t> firsts;
  for (const auto& [rule, premises, evaluation] : found) {
    std::set<std::string> triples;  // In order, so that two premises of one form count once, whichever is first.
    for (const algebra::TriplePattern& premise : premises) triples.insert(print(query_, premise));
    std::uint32_t& first =
        firsts.try_emplace(fmt::format("({}): {} .", rule, fmt::join(triples, " . ")), evaluation).first->second;
    first = std::min(first, evaluation);
  }
  const std::scoped_lock lock(reports_mutex_);
  std::set<std::string>& reported = moments.empty() ? in_kb_ : in_windows_;
  for (const auto& [text, evaluation] : firsts) {
    if (reported.size() == most_reports || !reported.insert(text).second) continue;
    const std::string where =
        moments.empty() ? "in the KB" : "at " + format_timestamp(Timestamp(Duration(moments[evaluation].nanoseconds)));
    warn_(Error(Place{query_.source}, fmt::format("a contradiction {} {}", where, text),
                reported.size() == most_reports ? "further ones are not reported" : ""));
  }
}

}  // namespace millrace
