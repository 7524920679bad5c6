// Finds the kinds of triple that a query reads under an entailment regime, without having the whole KB.
//
// Which rules reach the query depends on the schema, and the schema may follow from data. So this fetches what the
// schema can follow from and closes that, until no more schema comes; then it selects the query's rules as the Reasoner
// will.
#pragma once

#include <functional>

#include "host/plan/bound_query.hpp"
#include "host/reason/goals.hpp"
#include "host/reason/options.hpp"
#include "kb/knowledge_base.hpp"

namespace millrace {

// Adds the triples of these kinds to the KB's default graph, if it does not have them yet.
using FetchTriples = std::function<void(const Goals&)>;

// `kb` is still loading. What has been fetched is among the result.
Goals find_premises(const Reasoning& reasoning, const BoundQuery& query, KnowledgeBase& kb, const FetchTriples& fetch,
                    std::uint64_t memory_bytes);

}  // namespace millrace
