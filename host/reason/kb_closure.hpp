// Closes a KB, in passes: what one finds may be schema that calls for more rules, or terms that are the same.
#pragma once

#include "host/reason/equal_terms.hpp"
#include "host/reason/reports.hpp"
#include "host/reason/rule_book.hpp"

namespace millrace {

struct ClosedKb {
  Rows facts;  // About representatives, and with those that are not legal RDF.
  Schema schema;
  std::vector<Rule> rules;        // As they were selected.
  bool reads_equalities = false;  // See Selection.
};

struct KbTask {
  const RuleBook& book;
  const ReasoningMeans& means;
  Dictionary& terms;
  Reports& reports;
  EqualTerms* equal = nullptr;  // Takes the terms that are the same. Without it, the rules run as they are written.
  Atoms asked_equalities;       // For that case: see spare_pairs().
};

// Holds all that follows of the kinds that are `wanted`. Throws OutOfMemory.
ClosedKb close_kb(const KbTask& task, Rows asserted, const Goals& wanted);

}  // namespace millrace
