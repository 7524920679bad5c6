#include "host/node/prepared_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "host/node/pipeline.hpp"
#include "host/query/parser.hpp"
#include "io/read/document_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"

namespace millrace {
namespace {

class KbLoader final : public ChunkConsumer {
 public:
  KbLoader(KnowledgeBase& kb, std::string name, std::uint64_t most_bytes, Log& log)
      : kb_(kb), name_(std::move(name)), most_bytes_(most_bytes), log_(log) {}

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override {
    if (!chunk->faults.empty()) {
      Fault fault = chunk->faults.front();
      fault.place.source = name_;
      fault.place.line += lines_;
      fault.raise();
    }
    lines_ += chunk->lines;
    kb_.add(chunk->terms(), chunk->triples);
    if (kb_.bytes() > most_bytes_) {
      throw LimitError(
          Place{name_},
          fmt::format("the query's part of the KB needs more memory than the limit of {}", describe_bytes(most_bytes_)),
          "raise the limit with --memory");
    }
    kept_ += chunk->triples.size();
    log_.progress({name_, progress, kept_, "triples that the query can use"});
  }

 private:
  KnowledgeBase& kb_;
  std::string name_;
  std::uint64_t most_bytes_;
  Log& log_;
  std::uint64_t lines_ = 0;
  std::uint64_t kept_ = 0;
};

}  // namespace

algebra::Query read_query(const QueryOptions& options, const Limits& limits, Log& log) {
  const Document document{options.path};
  algebra::Query query = parse_query(read_text(options.path, limits.message_bytes, "--max-message"), document.name(),
                                     resolve_iri(file_iri(options.path), options.base), limits);
  for (const algebra::Warning& warning : query.warnings)
    log.warn(Error(place_of(query, warning.range), warning.message, warning.help));
  return query;
}

std::string spell_iri(std::string_view text, const algebra::Query& query) {
  if (text.empty()) return {};
  std::string iri(text);
  if (text.starts_with('<') && text.ends_with('>')) {
    iri = without_brackets(text);
  } else if (const std::size_t colon = text.find(':');
             colon != std::string_view::npos && !text.substr(colon).starts_with("://")) {
    for (const algebra::Prefix& prefix : query.prefixes) {
      if (prefix.name == text.substr(0, colon)) iri = prefix.iri + std::string(text.substr(colon + 1));
    }
  }
  return '<' + resolve_iri(query.base, iri) + '>';
}

std::vector<std::string> default_graph_files(const algebra::Query& query, const QueryOptions& options, bool need_data,
                                             Log& log) {
  std::vector<std::string> files;
  bool uses_kb = std::ranges::all_of(query.dataset, &algebra::DatasetClause::named);
  for (const algebra::DatasetClause& clause : query.dataset) {
    if (clause.named) continue;
    const std::size_t before = files.size();
    for (const QueryOptions::Graph& graph : options.graphs) {
      if (spell_iri(graph.iri, query) == clause.graph) files.push_back(graph.path);
    }
    const std::optional<std::string> local = file_path_of(without_brackets(clause.graph));
    if (std::error_code unused; files.size() == before && local && std::filesystem::is_regular_file(*local, unused))
      files.push_back(*local);
    if (files.size() > before) continue;

    const Place place = place_of(query, clause.range);
    const std::string help = fmt::format("name its file with --graph {}=FILE; nothing is fetched from the network",
                                         without_brackets(clause.graph));
    const std::string message = fmt::format("no file is known for the graph {}", clause.graph);
    if (options.kb_files.empty() && need_data) throw QueryError(place, message, help);
    log.warn(Error(place, options.kb_files.empty() ? message : message + ", so --kb stands in for it", help));
    uses_kb = true;
  }
  for (const QueryOptions::Graph& graph : options.graphs) {
    if (std::ranges::find(files, graph.path) == files.end())
      log.warn(Error(
          fmt::format("{} is not read, because the query has no FROM {}", graph.path, spell_iri(graph.iri, query))));
  }
  if (uses_kb) {
    files.insert(files.end(), options.kb_files.begin(), options.kb_files.end());
  } else if (!options.kb_files.empty()) {
    log.warn(Error("--kb is not read, because FROM replaces the default graph"));
  }
  std::vector<std::string> once;  // Read twice, a file would have two copies of each blank node.
  for (const std::string& file : files) {
    if (std::ranges::find(once, file) == once.end()) once.push_back(file);
  }
  return once;
}

void PreparedQuery::load_kb(const std::vector<std::string>& files, const Resources& resources, Log& log, Stop& stop) {
  const ReadOptions options{.filter = &query_.kb_filter(), .limits = resources.limits, .events = false};
  std::vector<Stats> unused(resources.threads);
  for (std::size_t number = 0; number < files.size(); ++number) {
    const std::string scope = fmt::format("k{}", number + 1);
    const Document document{.path = files[number], .scope = {scope, scope}};
    KbLoader loader(kb_, document.name(), resources.memory_bytes, log);
    if (!run_pipeline(*open_document(document, resources.limits, stop.descriptor()), options, loader, unused, stop))
      throw Interrupted();
  }
  log.end_progress();
  kb_.seal();
  kb_counts_ =
      count_patterns(kb_.triples(), kb_.triples().size, query_.leaf_constants(), kb_.dictionary().view().end());
}

}  // namespace millrace
