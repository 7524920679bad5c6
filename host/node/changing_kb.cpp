#include "host/node/changing_kb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "io/state/archive.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t share_for_toggled = 64;

std::span<const Triple> triples_of(const Chunk& chunk, const Section& section) {
  return std::span(chunk.triples).subspan(section.triples_begin, section.triples_end - section.triples_begin);
}

bool keeps(const TripleFilter& filter, const TermsView& terms, const Triple& triple) {
  return filter.keeps(terms[triple[1]], terms[triple[2]]);
}

bool is_graph_itself(const Chunk& chunk, const Triple& triple) {
  return triple[0] == triple[1] && triple[0] == triple[2] && chunk.spelling(triple[0]) == graph_itself;
}

// An edit that undoes another leaves no trace, so there are no more of them than the KB has changed by.
void note_edit(std::map<std::string, bool>& edits, const std::string& quad, bool is_there) {
  const auto [edit, is_first] = edits.try_emplace(quad, is_there);
  if (!is_first && edit->second != is_there) edits.erase(edit);
}

}  // namespace

ChangingKb::ChangingKb(const BoundQuery& query, EditableGraphs graphs, MakeVersion make_version,
                       std::uint64_t most_bytes)
    : query_name_(query.query().source),
      choice_(graphs.choice()),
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
  return choice_.merges({}) && std::ranges::any_of(triples_of(chunk, section), [&](const Triple& triple) {
           return keeps(default_filter_, chunk.terms(), triple);
         });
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
  const std::string_view graph = chunk.spelling(section.name);
  const bool is_seen_named = is_named(graph);
  const bool is_merged = choice_.merges(graph);
  if (!graph.empty() && (!section.removes || triples_of(chunk, section).empty()))
    set_graph(chunk, section.name, !section.removes);
  for (const Triple& triple : triples_of(chunk, section)) {
    if (!graph.empty() && is_graph_itself(chunk, triple)) {
      set_graph(chunk, section.name, !section.removes);
      continue;
    }
    if (!(is_seen_named && keeps(named_filter_, terms, triple)) &&
        !(is_merged && keeps(default_filter_, terms, triple)))
      continue;
    const bool is_new =
        section.removes ? graphs_.remove(terms, section.name, triple) : graphs_.add(terms, section.name, triple);
    if (is_new && journal_) {
      note_edit(journal_->since,
                fmt::format("{}\n{}\n{}\n{}\n", chunk.spelling(section.name), chunk.spelling(triple[0]),
                            chunk.spelling(triple[1]), chunk.spelling(triple[2])),
                !section.removes);
    }
    if (is_new && !is_stale_ && (is_seen_named || keeps(*in_use_, terms, triple))) toggle(chunk, section.name, triple);
  }
}

void ChangingKb::set_graph(const Chunk& chunk, TermId graph, bool is_there) {
  const Spelling name = chunk.terms()[graph];
  if (!(is_there ? graphs_.add_graph(name) : graphs_.drop_graph(name))) return;
  is_stale_ = true;
  if (journal_) note_edit(journal_->since, fmt::format("{}\n", name.text()), is_there);
}

void ChangingKb::toggle(const Chunk& chunk, TermId graph, const Triple& triple) {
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
  if (!journal_) return;
  for (auto& [quad, is_there] : std::exchange(journal_->since, {})) note_edit(journal_->in_version, quad, is_there);
}

void ChangingKb::Change::transfer(Archive& archive) {
  archive(time);
  transfer_section(archive, chunk, section);
}

// The version must be the same as before, since a lead-in may yet be evaluated on it.
void ChangingKb::transfer(Archive& archive) {
  archive(pending_, last_evaluation_, journal_->in_version, journal_->since);
  if (!archive.is_reading()) return;
  const Edits since = std::exchange(journal_->since, {});
  replay(journal_->in_version);
  renew();
  replay(since);
}

void ChangingKb::replay(const Edits& edits) {
  Chunk chunk;
  Dictionary terms;
  for (const auto& [quad, is_there] : edits) {
    std::vector<TermId> ids;
    for (std::size_t begin = 0, end = 0; (end = quad.find('\n', begin)) != std::string::npos; begin = end + 1)
      ids.push_back(begin == end ? unbound : terms.intern(std::string_view(quad).substr(begin, end - begin)));
    Archive::require(ids.size() == 1 || ids.size() == 4, "an update in it is no quad");
    const auto first = static_cast<std::uint32_t>(chunk.triples.size());
    if (ids.size() == 4) chunk.triples.push_back({ids[1], ids[2], ids[3]});
    chunk.sections.push_back({.name = ids[0],
                              .triples_begin = first,
                              .triples_end = static_cast<std::uint32_t>(chunk.triples.size()),
                              .removes = !is_there});
  }
  const TermsView& view = terms.view();
  chunk.blocks.assign(view.blocks, view.blocks + view.block_count);
  chunk.entries.assign(view.entries, view.entries + view.count);
  for (const Section& section : chunk.sections) apply(chunk, section);
}

}  // namespace millrace
