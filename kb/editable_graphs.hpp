// The stated triples of a KB that changes. They have a dictionary of their own, so an edit disturbs no running query.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kb/knowledge_base.hpp"

namespace millrace {

// In a patch, the triple that has this term three times stands for its named graph, which A makes and D drops.
inline constexpr std::string_view graph_itself = "<urn:millrace:graph>";

// Which of a KB's graphs a query sees, by their spellings. That of the KB's default graph is empty.
struct GraphChoice {
  using Names = std::set<std::string, std::less<>>;

  Names merged{""};            // They make up the query's default graph.
  std::optional<Names> named;  // Its named graphs, whether the KB has them or not. Nothing for all that it has.

  [[nodiscard]] bool merges(std::string_view graph) const { return merged.contains(graph); }
  [[nodiscard]] bool names(std::string_view graph) const {
    return !graph.empty() && (!named || named->contains(graph));
  }
  [[nodiscard]] bool reads(std::string_view graph) const { return merges(graph) || names(graph); }

  [[nodiscard]] bool merges_named_graphs() const { return merged.size() > merged.count(""); }
  [[nodiscard]] bool has_named_graphs() const { return !named || !named->empty(); }
};

class EditableGraphs {
 public:
  // Copies a KB that has been sealed, and not closed under any rules.
  explicit EditableGraphs(const KnowledgeBase& kb, GraphChoice choice = {});

  // The ids are those of `terms`, and `graph` is unbound for the default graph. They tell whether anything changed.
  bool add(const TermsView& terms, TermId graph, const Triple& triple);
  bool remove(const TermsView& terms, TermId graph, const Triple& triple);
  bool add_graph(const Spelling& name);
  bool drop_graph(const Spelling& name);  // Its triples are to be removed too, before or after.

  [[nodiscard]] const GraphChoice& choice() const { return choice_; }

  // For a KB that is loading. They go by that choice.
  using Choice = std::function<bool(const Spelling& predicate, const Spelling& object)>;
  void copy_default_graph(KnowledgeBase& kb, const Choice& is_wanted);
  void copy_named_graphs(KnowledgeBase& kb);

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  struct Graph {
    std::vector<Triple> sorted;
    std::map<Triple, bool> edits;  // Whether it is there now, whatever `sorted` says.
    bool is_dropped = false;
  };

  bool edit(Graph& graph, const Triple& triple, bool is_there);
  void settle();
  void drop_unused_terms();

  GraphChoice choice_;
  std::unique_ptr<Dictionary> terms_ = std::make_unique<Dictionary>();
  std::map<TermId, Graph> graphs_{{unbound, {}}};
  std::size_t settled_ = 0;  // Triples in all `sorted`.
  std::size_t edits_ = 0;
  std::size_t used_terms_ = 0;  // When they were last counted.
};

}  // namespace millrace
