#include "host/store/changes.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace millrace {
namespace {

constexpr std::size_t edits_shown_at_once = 2048;

Layer merge_layers(std::span<const Layer> layers) {
  if (layers.size() == 1) return layers.front();
  const auto all = std::make_shared<EditSet>();
  for (const Layer& layer : layers) {
    for (const EditSet::Edit& edit : layer->edits()) all->copy(*layer, edit);
  }
  all->seal();
  return all;
}

void leave_out(std::span<const Layer> layers, const TermsView& terms, std::string_view graph,
               std::vector<Triple>& triples) {
  for (const Layer& layer : layers) {
    if (!layer->has_removals() || triples.empty()) continue;
    const TermId name = graph.empty() ? unbound : layer->terms().find(graph);
    if (name == unbound && !graph.empty()) continue;
    std::erase_if(triples, [&](const Triple& triple) {
      const EditSet::Edit* const edit = layer->find(terms, triple, name);
      return edit != nullptr && !edit->adds();
    });
  }
}

bool is_dropped_in(std::span<const Layer> layers, std::string_view graph) {
  return !graph.empty() && std::ranges::any_of(layers, [&](const Layer& layer) {
    const EditSet::Edit* const edit = layer->has_removals() ? layer->find(itself(graph)) : nullptr;
    return edit != nullptr && !edit->adds();
  });
}

// Graphs themselves come first.
std::vector<std::span<const EditSet::Edit>> edits_to_read(const EditSet& layer, const TripleKinds& kinds) {
  if (kinds.covers({})) return {layer.edits()};
  std::set<TermId> predicates{unbound};
  for (const TripleKind& kind : kinds.all()) predicates.insert(layer.terms().find(kind.predicate));
  std::vector<std::span<const EditSet::Edit>> runs;
  runs.reserve(predicates.size());
  for (const TermId predicate : predicates) runs.push_back(layer.edits_of(predicate));
  return runs;
}

// The triples get a dictionary of their own, as what takes them has costs by the number of terms.
void show_additions(const EditSet& layer, std::span<const EditSet::Edit> edits, std::span<const Layer> later,
                    const TripleFilter& filter, const GraphChoice& choice, const SeeParts& see) {
  const TermsView& known = layer.terms().view();
  Dictionary terms;
  std::deque<std::pair<TermId, std::vector<Triple>>> runs;
  for (const EditSet::Edit& edit : edits) {
    const EditSet::Key& key = edit.key;
    const bool is_triple = key.predicate != unbound;
    if (!edit.adds() || (is_triple && !filter.keeps(known[key.predicate], known[key.object]))) continue;
    if (runs.empty() || runs.back().first != key.graph) {
      if (!choice.reads(layer.text(key.graph))) continue;
      runs.emplace_back(key.graph, std::vector<Triple>());
    }
    if (!is_triple) continue;
    Triple& triple = runs.back().second.emplace_back(key.triple());
    for (TermId& term : triple) term = terms.intern(known[term]);
  }
  std::vector<GraphPart> parts;
  for (auto& [name, triples] : runs) {
    if (is_dropped_in(later, layer.text(name))) continue;
    leave_out(later, terms.view(), layer.text(name), triples);
    parts.push_back({layer.text(name), triples});
  }
  if (!parts.empty()) see(terms.view(), parts);
}

}  // namespace

void Changes::push(Layer layer) {
  if (layer->edits().empty()) return;
  std::size_t first = layers_.size();
  for (std::uint64_t bytes = layer->bytes(); first > 0 && layers_[first - 1]->bytes() <= 2 * bytes;)
    bytes += layers_[--first]->bytes();
  layers_.push_back(std::move(layer));
  layers_[first] = merge_layers(std::span(layers_).subspan(first));
  layers_.resize(first + 1);
}

Changes Changes::under(const Changes& later) const {
  Changes both = *this;
  both.layers_.insert(both.layers_.end(), later.layers_.begin(), later.layers_.end());
  return both;
}

Layer Changes::merged() const { return merge_layers(layers_); }

std::uint64_t Changes::bytes() const {
  std::uint64_t sum = 0;
  for (const Layer& layer : layers_) sum += layer->bytes();
  return sum;
}

std::optional<bool> Changes::has(const QuadText& quad) const {
  for (std::size_t count = layers_.size(); count > 0; --count) {
    if (const EditSet::Edit* const edit = layers_[count - 1]->find(quad)) return edit->adds();
  }
  return std::nullopt;
}

bool Changes::has_dropped(std::string_view graph) const { return is_dropped_in(layers_, graph); }

void Changes::leave_out_removed(const TermsView& terms, std::string_view graph, std::vector<Triple>& triples) const {
  leave_out(layers_, terms, graph, triples);
}

void Changes::show_added(const TripleFilter& filter, const GraphChoice& choice, const SeeParts& see) const {
  const bool reads_graphs = choice.merges_named_graphs() || choice.has_named_graphs();
  for (std::span<const Layer> rest = layers_; !rest.empty();) {
    const EditSet& layer = *rest.front();
    rest = rest.subspan(1);
    for (std::span<const EditSet::Edit> edits : edits_to_read(layer, filter.kinds())) {
      if (!reads_graphs && !edits.empty() && edits.back().key.predicate == unbound) continue;
      while (!edits.empty()) {
        const std::size_t count = std::min(edits.size(), edits_shown_at_once);
        show_additions(layer, edits.first(count), rest, filter, choice, see);
        edits = edits.subspan(count);
      }
    }
  }
}

}  // namespace millrace
