// Which files make up a query's default graph and its named graphs (SPARQL 1.1, section 13). Nothing is fetched.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/plan/bound_query.hpp"
#include "kb/editable_graphs.hpp"
#include "kb/snapshot.hpp"

namespace millrace {

// Some triples of one graph. With none, it says that the graph exists.
struct GraphPart {
  std::string_view graph;  // A spelling; empty for the default graph.
  std::span<const Triple> triples;
};
using SeeParts = std::function<void(const TermsView&, std::span<const GraphPart>)>;

// What updates have made of a dataset's files.
class Amendments {
 public:
  virtual ~Amendments() = default;

  // These two are about what the files have. What was added again since is left to the third.
  [[nodiscard]] virtual bool has_dropped(std::string_view graph) const = 0;
  virtual void leave_out_removed(const TermsView& terms, std::string_view graph,
                                 std::vector<Triple>& triples) const = 0;

  virtual void show_added(const TripleFilter& filter, const GraphChoice& choice, const SeeParts& see) const = 0;
};

struct Dataset {
  // A snapshot stands for the files that it was built from, so it is one of these for each.
  struct File {
    std::string path;
    std::shared_ptr<const Snapshot> snapshot;  // Null for text.
    std::size_t document = 0;                  // Which of the snapshot's.
    bool in_default_graph = false;             // With all of its triples, whatever graphs it has them in.
    std::vector<std::string> names;            // Spellings of the named graphs that get all of its triples.
    bool has_own_graphs = false;               // The graphs that it names are named graphs too.
    std::size_t number = 0;  // From 1, where several datasets must give its blank nodes the same labels.

    [[nodiscard]] const snapshot::Document& stored() const { return snapshot->documents()[document]; }
    [[nodiscard]] bool may_name_graphs() const;
  };

  std::vector<File> files;  // Each once: read twice, a file would have two copies of each blank node.
  std::optional<std::vector<algebra::DatasetClause>> own_graphs;  // Those that FROM NAMED picks; nothing for all.
  std::map<std::string, std::string> contexts;                    // Of JSON-LD.
  GraphChoice choice;                                             // Among the graphs that the files' roles make.
  const Amendments* amendments = nullptr;

  [[nodiscard]] std::vector<std::string> paths() const;
};

bool same_file(const std::string& a, const std::string& b);

// Named graphs are left out unless the query reads them. Without `need_data`, a FROM that nothing answers is only a
// warning. For a confined query, it is whole_dataset() with choose_graphs().
Dataset resolve_dataset(const BoundQuery& query, const QueryOptions& options, bool need_data, Log& log);

// All of --kb and --graph, in an order that no query changes, so that blank nodes keep their labels.
Dataset whole_dataset(const QueryOptions& options, const algebra::Query& names);

// FROM and FROM NAMED as a server reads them: they pick among the named graphs, and one that is unknown is empty.
GraphChoice choose_graphs(const BoundQuery& query);

// With all of them in its default graph.
Dataset dataset_of(const std::vector<std::string>& paths);

// Of each --kb and --graph that is in none of the datasets.
void warn_of_unread_files(std::span<const Dataset> datasets, const QueryOptions& options, Log& log);

}  // namespace millrace
