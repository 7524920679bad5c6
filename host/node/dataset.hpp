// Which files make up a query's default graph and its named graphs (SPARQL 1.1, section 13). Nothing is fetched.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/plan/bound_query.hpp"
#include "kb/snapshot.hpp"

namespace millrace {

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

  [[nodiscard]] std::vector<std::string> paths() const;
};

// Named graphs are left out unless the query reads them. Without `need_data`, a FROM that nothing answers is only a
// warning.
Dataset resolve_dataset(const BoundQuery& query, const QueryOptions& options, bool need_data, Log& log);

// With all of them in its default graph.
Dataset dataset_of(const std::vector<std::string>& paths);

// Of each --kb and --graph that is in none of the datasets.
void warn_of_unread_files(std::span<const Dataset> datasets, const QueryOptions& options, Log& log);

}  // namespace millrace
