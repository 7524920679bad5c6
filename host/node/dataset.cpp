#include "host/node/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/read/syntax.hpp"
#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"

namespace millrace {
namespace {

bool keeps_default_graph(const algebra::Query& query) {
  return query.windows.empty() ? query.dataset.empty()
                               : std::ranges::all_of(query.dataset, &algebra::DatasetClause::named);
}

// Gives files their roles in a dataset. A file joins it when it gets its first.
class FileList {
 public:
  using File = Dataset::File;

  explicit FileList(std::vector<File>& files) : files_(files) {}

  void add_to_default_graph(const std::string& path) {
    for (Entry& entry : entries_of(path)) joined(entry).in_default_graph = true;
  }

  void add_as_graph(const std::string& path, const std::string& name) {
    for (Entry& entry : entries_of(path)) {
      std::vector<std::string>& names = joined(entry).names;
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }

  void add_own_graphs(const std::string& path) {
    for (Entry& entry : entries_of(path)) {
      if (entry.file.may_name_graphs()) joined(entry).has_own_graphs = true;
    }
  }

  bool may_name_graphs(const std::string& path) {
    return std::ranges::any_of(entries_of(path), &File::may_name_graphs, &Entry::file);
  }

 private:
  struct Entry {
    File file;
    std::optional<std::size_t> place;  // In `files_`.
  };

  std::vector<Entry>& entries_of(const std::string& path) {
    for (std::vector<Entry>& entries : by_path_) {
      if (same_file(entries.front().file.path, path)) return entries;
    }
    if (!is_snapshot(path)) return by_path_.emplace_back(1, Entry{{path}});
    const auto snapshot = std::make_shared<const Snapshot>(path);
    std::vector<Entry>& entries = by_path_.emplace_back();
    while (entries.size() < snapshot->documents().size()) entries.push_back({{path, snapshot, entries.size()}});
    return entries;
  }

  File& joined(Entry& entry) {
    if (!entry.place) {
      entry.place = files_.size();
      files_.push_back(entry.file);
    }
    return files_[*entry.place];
  }

  std::vector<File>& files_;
  std::vector<std::vector<Entry>> by_path_;
};

class DatasetResolver {
 public:
  DatasetResolver(const BoundQuery& query, const QueryOptions& options, bool need_data, Log& log)
      : query_(query.query()),
        options_(options),
        reads_named_graphs_(query.reads_named_graphs()),
        need_data_(need_data),
        log_(log) {}

  Dataset resolve() && {
    const std::vector<algebra::DatasetClause>& clauses = query_.dataset;
    if (!clauses.empty()) dataset_.own_graphs.emplace();
    for (const algebra::DatasetClause& clause : clauses) add_clause(clause);
    if (keeps_default_graph(query_) || kb_stands_in_) {
      for (const std::string& path : options_.kb_files) files_.add_to_default_graph(path);
    }
    if (clauses.empty()) {
      for (const QueryOptions::Graph& graph : options_.graphs) add_named(spell_iri(graph.iri, query_), graph.path);
      add_own_graphs();
    }
    dataset_.contexts = options_.contexts;
    return std::move(dataset_);
  }

 private:
  void add_clause(const algebra::DatasetClause& clause) {
    std::vector<std::string> paths = files_of(clause.graph);
    if (paths.empty() && clause.named &&
        std::ranges::any_of(options_.kb_files, [&](const std::string& path) { return files_.may_name_graphs(path); })) {
      if (reads_named_graphs_) dataset_.own_graphs->push_back(clause);
      add_own_graphs();
      return;
    }
    if (paths.empty()) {
      report_unknown(clause);
      if (clause.named) paths = options_.kb_files;
      kb_stands_in_ = kb_stands_in_ || !clause.named;
    }
    for (const std::string& path : paths) {
      if (clause.named) {
        add_named(clause.graph, path);
      } else {
        files_.add_to_default_graph(path);
      }
    }
  }

  [[nodiscard]] std::vector<std::string> files_of(const std::string& name) const {
    std::vector<std::string> paths;
    for (const QueryOptions::Graph& graph : options_.graphs) {
      if (spell_iri(graph.iri, query_) == name) paths.push_back(graph.path);
    }
    const std::optional<std::string> local = file_path_of(without_brackets(name));
    if (std::error_code unused; paths.empty() && local && std::filesystem::is_regular_file(*local, unused))
      paths.push_back(*local);
    return paths;
  }

  void report_unknown(const algebra::DatasetClause& clause) const {
    const Place place = place_of(query_, clause.range);
    const std::string help = fmt::format("name its file with --graph {}=FILE; nothing is fetched from the network",
                                         without_brackets(clause.graph));
    const std::string message = fmt::format("no file is known for the graph {}", clause.graph);
    if (options_.kb_files.empty() && need_data_) throw QueryError(place, message, help);
    log_.warn(Error(place, options_.kb_files.empty() ? message : message + ", so --kb stands in for it", help));
  }

  void add_named(const std::string& name, const std::string& path) {
    if (reads_named_graphs_) files_.add_as_graph(path, name);
  }

  void add_own_graphs() {
    if (!reads_named_graphs_) return;
    for (const std::string& path : options_.kb_files) files_.add_own_graphs(path);
  }

  const algebra::Query& query_;
  const QueryOptions& options_;
  bool reads_named_graphs_;
  bool need_data_;
  Log& log_;
  bool kb_stands_in_ = false;
  Dataset dataset_;
  FileList files_{dataset_.files};
};

}  // namespace

bool same_file(const std::string& a, const std::string& b) {
  std::error_code unused;
  return a == b || std::filesystem::equivalent(a, b, unused);
}

bool Dataset::File::may_name_graphs() const {
  if (snapshot) return stored().graphs != snapshot::Graphs::none_in_syntax;
  const std::optional<RdfSyntax> syntax = syntax_for_extension(extension_of(path));
  return !syntax || syntax == RdfSyntax::nquads || syntax == RdfSyntax::trig || syntax == RdfSyntax::jelly ||
         syntax == RdfSyntax::jsonld;
}

std::vector<std::string> Dataset::paths() const {
  std::vector<std::string> all(files.size());
  std::ranges::transform(files, all.begin(), &File::path);
  return all;
}

Dataset resolve_dataset(const BoundQuery& query, const QueryOptions& options, bool need_data, Log& log) {
  if (!options.is_confined) return DatasetResolver(query, options, need_data, log).resolve();
  Dataset dataset = whole_dataset(options, query.query());
  dataset.choice = choose_graphs(query);
  return dataset;
}

Dataset whole_dataset(const QueryOptions& options, const algebra::Query& names) {
  Dataset dataset{.contexts = options.contexts};
  FileList files(dataset.files);
  for (const std::string& path : options.kb_files) {
    files.add_to_default_graph(path);
    files.add_own_graphs(path);
  }
  for (const QueryOptions::Graph& graph : options.graphs) files.add_as_graph(graph.path, spell_iri(graph.iri, names));
  return dataset;
}

GraphChoice choose_graphs(const BoundQuery& query) {
  const std::vector<algebra::DatasetClause>& clauses = query.query().dataset;
  GraphChoice choice;
  if (!keeps_default_graph(query.query())) choice.merged.clear();
  if (!clauses.empty() || !query.reads_named_graphs()) choice.named.emplace();
  for (const algebra::DatasetClause& clause : clauses) {
    if (!clause.named) choice.merged.insert(clause.graph);
    if (clause.named && query.reads_named_graphs()) choice.named->insert(clause.graph);
  }
  return choice;
}

Dataset dataset_of(const std::vector<std::string>& paths) {
  Dataset dataset;
  FileList files(dataset.files);
  for (const std::string& path : paths) files.add_to_default_graph(path);
  return dataset;
}

void warn_of_unread_files(std::span<const Dataset> datasets, const QueryOptions& options, Log& log) {
  const auto is_read = [&](const std::string& path) {
    return std::ranges::any_of(datasets, [&](const Dataset& dataset) {
      return std::ranges::any_of(dataset.files, [&](const Dataset::File& file) { return same_file(file.path, path); });
    });
  };
  for (const QueryOptions::Graph& graph : options.graphs) {
    if (is_read(graph.path)) continue;
    const std::string_view iri = graph.iri.starts_with('<') ? without_brackets(graph.iri) : graph.iri;
    log.warn(Error(fmt::format("{} is not read, because the query has no FROM <{}> and no GRAPH that can reach it",
                               graph.path, iri)));
  }
  if (!std::ranges::all_of(options.kb_files, is_read))
    log.warn(Error("--kb is not read, because FROM replaces the default graph"));
}

}  // namespace millrace
