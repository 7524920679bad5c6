#include "kb/editable_graphs.hpp"

#include <algorithm>

namespace millrace {
namespace {

constexpr std::size_t slack = 1024;  // Below this, neither edits nor terms are worth tidying.
constexpr std::size_t edit_bytes = 64;

// Gives the terms of one dictionary their ids in another, as they are met.
class Translation {
 public:
  Translation(const TermsView& from, Dictionary& to) : from_(from), to_(to), ids_(from.end()) {}

  TermId operator()(TermId term) {
    if (term != unbound && ids_[term] == unbound) ids_[term] = to_.intern(from_[term]);
    return ids_[term];
  }

 private:
  TermsView from_;
  Dictionary& to_;
  std::vector<TermId> ids_;
};

}  // namespace

EditableGraphs::EditableGraphs(const KnowledgeBase& kb, GraphChoice choice) : choice_(std::move(choice)) {
  const Partition all = kb.partition();
  Translation own(all.terms, *terms_);
  for (std::uint32_t row = 0; row < all.graphs.size; ++row) graphs_[own(all.graphs.column(0)[row])];
  for (const Rows* rows : {&all.triples, &all.quads}) {
    for (std::uint32_t row = 0; row < rows->size; ++row) {
      graphs_[rows->width == 4 ? own(rows->column(3)[row]) : unbound].sorted.push_back(
          {own(rows->column(0)[row]), own(rows->column(1)[row]), own(rows->column(2)[row])});
    }
    settled_ += rows->size;
  }
  for (auto& [name, graph] : graphs_) std::ranges::sort(graph.sorted);
  used_terms_ = terms_->view().count;
}

bool EditableGraphs::add(const TermsView& terms, TermId graph, const Triple& triple) {
  const auto own = [&](TermId term) { return term == unbound ? unbound : terms_->intern(terms[term]); };
  return edit(graphs_[own(graph)], {own(triple[0]), own(triple[1]), own(triple[2])}, true);
}

bool EditableGraphs::remove(const TermsView& terms, TermId graph, const Triple& triple) {
  const auto own = [&](TermId term) { return term == unbound ? unbound : terms_->view().find(terms[term]); };
  const auto known = graphs_.find(own(graph));
  if (known == graphs_.end() || (known->first == unbound && graph != unbound)) return false;
  return edit(known->second, {own(triple[0]), own(triple[1]), own(triple[2])}, false);
}

bool EditableGraphs::add_graph(const Spelling& name) {
  const auto [graph, is_new] = graphs_.try_emplace(terms_->intern(name));
  return std::exchange(graph->second.is_dropped, false) || is_new;
}

bool EditableGraphs::drop_graph(const Spelling& name) {
  const auto graph = graphs_.find(terms_->view().find(name));
  if (graph == graphs_.end() || graph->first == unbound || std::exchange(graph->second.is_dropped, true)) return false;
  if (++edits_ > (settled_ / 8) + slack) settle();
  return true;
}

bool EditableGraphs::edit(Graph& graph, const Triple& triple, bool is_there) {
  const auto edited = graph.edits.find(triple);
  if (is_there == (edited != graph.edits.end() ? edited->second : std::ranges::binary_search(graph.sorted, triple)))
    return false;
  graph.edits[triple] = is_there;
  if (++edits_ > (settled_ / 8) + slack) settle();
  return true;
}

void EditableGraphs::settle() {
  settled_ = edits_ = 0;
  for (auto& [name, graph] : graphs_) {
    if (!graph.edits.empty()) {
      std::vector<Triple> merged;
      merged.reserve(graph.sorted.size() + graph.edits.size());
      auto rest = graph.sorted.cbegin();
      for (const auto& [triple, is_there] : std::exchange(graph.edits, {})) {
        const auto place = std::lower_bound(rest, graph.sorted.cend(), triple);
        merged.insert(merged.end(), rest, place);
        rest = place != graph.sorted.cend() && *place == triple ? place + 1 : place;
        if (is_there) merged.push_back(triple);
      }
      merged.insert(merged.end(), rest, graph.sorted.cend());
      graph.sorted = std::move(merged);
    }
    settled_ += graph.sorted.size();
  }
  std::erase_if(graphs_, [](const auto& graph) { return graph.second.is_dropped && graph.second.sorted.empty(); });
  if (terms_->view().count > (used_terms_ * 2) + slack) drop_unused_terms();
}

void EditableGraphs::drop_unused_terms() {
  const std::unique_ptr<Dictionary> old = std::exchange(terms_, std::make_unique<Dictionary>());
  Translation own(old->view(), *terms_);
  for (auto& [name, graph] : std::exchange(graphs_, {})) {
    for (Triple& triple : graph.sorted) triple = {own(triple[0]), own(triple[1]), own(triple[2])};
    std::ranges::sort(graph.sorted);
    graphs_[own(name)] = std::move(graph);
  }
  used_terms_ = terms_->view().count;
}

void EditableGraphs::copy_default_graph(KnowledgeBase& kb, const Choice& is_wanted) {
  settle();
  const TermsView& terms = terms_->view();
  std::vector<Triple> wanted;
  for (const std::string& name : choice_.merged) {
    const auto graph = graphs_.find(name.empty() ? unbound : terms_->find(name));
    if (graph == graphs_.end() || (graph->first == unbound && !name.empty()) || graph->second.is_dropped) continue;
    std::ranges::copy_if(graph->second.sorted, std::back_inserter(wanted),
                         [&](const Triple& triple) { return is_wanted(terms[triple[1]], terms[triple[2]]); });
  }
  kb.add(terms, std::array{KnowledgeBase::Part{wanted}});
}

void EditableGraphs::copy_named_graphs(KnowledgeBase& kb) {
  settle();
  std::vector<KnowledgeBase::Part> parts;
  for (const auto& [name, graph] : graphs_) {
    if (name != unbound && !graph.is_dropped && choice_.names(terms_->text(name)))
      parts.push_back({graph.sorted, kb.add_graph(terms_->text(name))});
  }
  for (const std::string& name : choice_.named.value_or(GraphChoice::Names())) kb.add_graph(name);
  kb.add(terms_->view(), parts);
}

std::uint64_t EditableGraphs::bytes() const {
  return terms_->bytes() + (settled_ * sizeof(Triple)) + ((edits_ + graphs_.size()) * edit_bytes);
}

}  // namespace millrace
