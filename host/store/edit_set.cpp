#include "host/store/edit_set.hpp"

#include <algorithm>

namespace millrace {

QuadText text_of(const TermsView& terms, const Triple& triple, std::string_view graph) {
  return {terms[triple[0]].text(), terms[triple[1]].text(), terms[triple[2]].text(), graph};
}

EditSet::Key EditSet::intern(const QuadText& quad) {
  const auto id_of = [&](std::string_view text) { return text.empty() ? unbound : terms_.intern(text); };
  return {id_of(quad[1]), id_of(quad[3]), id_of(quad[0]), id_of(quad[2])};
}

void EditSet::add(const QuadText& quad) {
  const Key key = intern(quad);
  if (key.graph != unbound && key.graph != last_made_) {
    edits_.push_back({{.graph = key.graph}, State::added});
    last_made_ = key.graph;
  }
  if (key.predicate != unbound) edits_.push_back({key, State::added});
}

void EditSet::remove(const QuadText& quad) {
  edits_.push_back({intern(quad), State::removed});
  last_made_ = unbound;
}

void EditSet::copy(const EditSet& from, const Edit& edit) {
  const auto own = [&](TermId term) { return term == unbound ? unbound : terms_.intern(from.terms_.view()[term]); };
  const Key& key = edit.key;
  edits_.push_back({{own(key.predicate), own(key.graph), own(key.subject), own(key.object)}, edit.state});
}

void EditSet::seal() {
  std::ranges::reverse(edits_);
  std::ranges::stable_sort(edits_, {}, &Edit::key);
  edits_.erase(std::ranges::unique(edits_, {}, &Edit::key).begin(), edits_.end());
  edits_.shrink_to_fit();
  has_removals_ = !std::ranges::all_of(edits_, &Edit::adds);
}

std::span<const EditSet::Edit> EditSet::edits_of(TermId predicate) const {
  return std::ranges::equal_range(edits_, predicate, {}, [](const Edit& edit) { return edit.key.predicate; });
}

const EditSet::Edit* EditSet::find(const Key& key) const {
  const auto edit = std::ranges::lower_bound(edits_, key, {}, &Edit::key);
  return edit != edits_.end() && edit->key == key ? &*edit : nullptr;
}

const EditSet::Edit* EditSet::find(const QuadText& quad) const {
  std::array<TermId, 4> ids{};
  for (std::size_t position = 0; position < ids.size(); ++position) {
    if (quad.at(position).empty()) continue;
    ids.at(position) = terms_.find(quad.at(position));
    if (ids.at(position) == unbound) return nullptr;
  }
  return find(Key{ids[1], ids[3], ids[0], ids[2]});
}

const EditSet::Edit* EditSet::find(const TermsView& terms, const Triple& triple, TermId graph) const {
  Triple ids{};
  for (std::size_t position = 0; position < ids.size(); ++position) {
    ids[position] = terms_.view().find(terms[triple[position]]);
    if (ids[position] == unbound) return nullptr;
  }
  return find(Key{ids[1], graph, ids[0], ids[2]});
}

}  // namespace millrace
