#include "host/node/changing_kb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace millrace {
namespace {

constexpr std::uint64_t share_for_toggled = 64;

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

bool ChangingKb::add(Timestamp time, const ChunkPtr& chunk, const Section& section) {
  if (!concerns_query(*chunk, section)) return false;
  pending_.push_back({time, chunk, &section});
  return time <= last_evaluation_;
}

bool ChangingKb::concerns_query(const Chunk& chunk, const Section& section) const {
  if (section.name != unbound) return has_graph(chunk.spelling(section.name));
  return std::ranges::any_of(triples_of(chunk, section),
                             [&](const Triple& triple) { return keeps(default_filter_, chunk.terms(), triple); });
}

void ChangingKb::advance_to(Timestamp time) {
  for (; !pending_.empty() && pending_.front().time <= time; pending_.pop_front()) {
    apply(*pending_.front().chunk, *pending_.front().section);
    if (graphs_.bytes() <= most_bytes_) continue;
    throw LimitError(Place{query_name_},
                     fmt::format("after its updates, the query's part of the KB needs more memory than the limit of {}",
                                 describe_bytes(most_bytes_)),
                     "raise the limit with --memory");
  }
}

void ChangingKb::apply(const Chunk& chunk, const Section& section) {
  const TermsView terms = chunk.terms();
  const bool is_named = section.name != unbound;
  if (is_named && !section.removes && graphs_.add_graph(terms[section.name])) is_stale_ = true;
  for (const Triple& triple : triples_of(chunk, section)) {
    if (!keeps(is_named ? named_filter_ : default_filter_, terms, triple)) continue;
    const bool is_new =
        section.removes ? graphs_.remove(terms, section.name, triple) : graphs_.add(terms, section.name, triple);
    if (is_new && (is_named || keeps(*in_use_, terms, triple))) toggle(chunk, section.name, triple);
  }
}

void ChangingKb::toggle(const Chunk& chunk, TermId graph, const Triple& triple) {
  if (is_stale_) return;
  std::string quad = fmt::format("{} {} {} {}", chunk.spelling(triple[0]), chunk.spelling(triple[1]),
                                 chunk.spelling(triple[2]), chunk.spelling(graph));
  if (toggled_.erase(quad) > 0) {
    toggled_bytes_ -= quad.size();
    return;
  }
  toggled_bytes_ += quad.size();
  toggled_.insert(std::move(quad));
  is_stale_ = toggled_bytes_ > most_bytes_ / share_for_toggled;
}

Timestamp ChangingKb::steady_until() const {
  return pending_.empty() ? known_before_ : std::min(known_before_, pending_.front().time);
}

void ChangingKb::renew() {
  in_use_ = make_version_(graphs_);
  is_stale_ = false;
  toggled_ = {};
  toggled_bytes_ = 0;
}

}  // namespace millrace
