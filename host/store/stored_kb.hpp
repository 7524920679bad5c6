// The files of a server's KB, as snapshots that stay open, and the reading of them under some changes.
// Any thread may call it.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/node/dataset.hpp"
#include "host/node/plain_query.hpp"
#include "host/reason/options.hpp"
#include "host/store/changes.hpp"

namespace millrace {

class StoredKb {
 public:
  StoredKb(QueryOptions options, const Resources& resources, const std::string& folder, Log& log, Stop& stop);

  [[nodiscard]] const QueryOptions& options() const { return options_; }
  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] std::string without_paths(std::string text) const;

  [[nodiscard]] algebra::Query parse(std::string text) const;

  // Loads the query's partition, with the rules. `default_graph`, if it is not empty, takes the place of the KB's.
  void evaluate(algebra::Query query, const std::string& default_graph, const Changes& changes,
                const std::function<void(PlainEvaluation&)>& use) const;

  // The stated triples of the chosen graphs, perhaps with repeats.
  void scan(const GraphChoice& choice, const Changes& changes, const SeeParts& see) const;

  [[nodiscard]] bool has_graph(std::string_view name) const;  // In the files.

  // The same changes in one layer, without the removals of what the files do not have.
  [[nodiscard]] Changes tidied(const Changes& changes) const;

 private:
  void store_files(const std::string& folder, const Resources& resources, Log& log, Stop& stop);
  void scan(const GraphChoice& choice, const TripleFilter& filter, const Changes& changes, const SeeParts& see) const;
  [[nodiscard]] Dataset dataset_for(const GraphChoice& choice, const Changes& changes) const;
  [[nodiscard]] std::vector<bool> find_removed(const EditSet& edits) const;

  QueryOptions options_;
  Resources resources_;                                          // Of one request.
  std::vector<std::pair<std::string, std::string>> file_names_;  // By path, the longest first.
  Reasoning reasoning_;
  Dataset whole_;
  mutable Stop never_;

  mutable std::mutex graphs_mutex_;
  mutable std::unique_ptr<Dictionary> graphs_;  // Null until an update asks.
};

}  // namespace millrace
