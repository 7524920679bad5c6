#include "host/node/changing_kb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace millrace {
namespace {

std::span<const Triple> triples_of(const Chunk& chunk, const Section& section) {
  return std::span(chunk.triples).subspan(section.triples_begin, section.triples_end - section.triples_begin);
}

bool keeps(const TripleFilter& filter, const TermsView& terms, const Triple& triple) {
  return filter.keeps(terms[triple[1]], terms[triple[2]]);
}

}  // namespace

ChangingKb::ChangingKb(const BoundQuery& query, EditableGraphs graphs, MakeVersion make_version,
                       std::uint64_t most_bytes)
    : query_name_(query.query().source),
      graphs_(std::move(graphs)),
      make_version_(std::move(make_version)),
      most_bytes_(most_bytes) {
  default_filter_.add(query.kb_filter());
  named_filter_.add(query.named_graph_filter());
  if (query.reads_named_graphs() && query.query().dataset.empty()) return;
  graph_names_.emplace();
  for (const algebra::DatasetClause& clause : query.query().dataset) {
    if (clause.named && query.reads_named_graphs()) graph_names_->insert(clause.graph);
  }
}

bool ChangingKb::add(const ChunkPtr& chunk, const Section& section) {
  if (!concerns_query(*chunk, section)) return false;
  const Timestamp time = section.stamp.parsed.time;
  pending_.emplace(time, Change{chunk, &section});
  return time != Timestamp::min() && time <= last_evaluation_;
}

bool ChangingKb::concerns_query(const Chunk& chunk, const Section& section) const {
  if (section.name != unbound) return has_graph(chunk.spelling(section.name));
  return std::ranges::any_of(triples_of(chunk, section),
                             [&](const Triple& triple) { return keeps(default_filter_, chunk.terms(), triple); });
}

bool ChangingKb::advance_to(Timestamp time) {
  for (; !pending_.empty() && pending_.begin()->first <= time; pending_.erase(pending_.begin())) {
    const auto& [chunk, section] = pending_.begin()->second;
    apply(*chunk, *section);
    if (graphs_.bytes() <= most_bytes_) continue;
    throw LimitError(Place{query_name_},
                     fmt::format("after its updates, the query's part of the KB needs more memory than the limit of {}",
                                 describe_bytes(most_bytes_)),
                     "raise the limit with --memory");
  }
  return is_stale_;
}

void ChangingKb::apply(const Chunk& chunk, const Section& section) {
  const TermsView terms = chunk.terms();
  const bool is_named = section.name != unbound;
  if (is_named && !section.removes && graphs_.add_graph(terms[section.name])) is_stale_ = true;
  for (const Triple& triple : triples_of(chunk, section)) {
    if (!keeps(is_named ? named_filter_ : default_filter_, terms, triple)) continue;
    const bool is_new =
        section.removes ? graphs_.remove(terms, section.name, triple) : graphs_.add(terms, section.name, triple);
    if (is_new && (is_named || keeps(*in_use_, terms, triple))) is_stale_ = true;
  }
}

Timestamp ChangingKb::steady_until() const {
  return pending_.empty() ? known_before_ : std::min(known_before_, pending_.begin()->first);
}

void ChangingKb::renew() {
  in_use_ = make_version_(graphs_);
  is_stale_ = false;
}

}  // namespace millrace
