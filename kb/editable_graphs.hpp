// The stated triples of a KB that changes. They have a dictionary of their own, so an edit disturbs no running query.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "kb/knowledge_base.hpp"

namespace millrace {

class EditableGraphs {
 public:
  // Copies a KB that has been sealed, and not closed under any rules.
  explicit EditableGraphs(const KnowledgeBase& kb);

  // The ids are those of `terms`, and `graph` is unbound for the default graph. They tell whether anything changed.
  bool add(const TermsView& terms, TermId graph, const Triple& triple);
  bool remove(const TermsView& terms, TermId graph, const Triple& triple);
  bool add_graph(const Spelling& name);

  // For a KB that is loading.
  using Choice = std::function<bool(const Spelling& predicate, const Spelling& object)>;
  void copy_default_graph(KnowledgeBase& kb, const Choice& is_wanted);
  void copy_named_graphs(KnowledgeBase& kb);

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  struct Graph {
    std::vector<Triple> sorted;
    std::map<Triple, bool> edits;  // Whether it is there now, whatever `sorted` says.
  };

  bool edit(Graph& graph, const Triple& triple, bool is_there);
  void settle();
  void drop_unused_terms();

  std::unique_ptr<Dictionary> terms_ = std::make_unique<Dictionary>();
  std::map<TermId, Graph> graphs_{{unbound, {}}};
  std::size_t settled_ = 0;  // Triples in all `sorted`.
  std::size_t edits_ = 0;
  std::size_t used_terms_ = 0;  // When they were last counted.
};

}  // namespace millrace
