#include "host/node/kb_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "host/node/kb_file.hpp"
#include "host/node/pipeline.hpp"
#include "host/reason/premises.hpp"
#include "io/read/document_source.hpp"
#include "io/read/snapshot_source.hpp"
#include "io/text/byte_source.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

std::string_view text_of(TermId term, const Dictionary& terms) { return term == unbound ? "" : terms.text(term); }

// Reads one file for the roles that it has. `default_filter` says what the default graph gets.
class FileLoader final : public ChunkConsumer {
 public:
  FileLoader(const Loading& loading, const Dataset::File& file, const TripleFilter& default_filter)
      : loading_(loading),
        file_(file),
        default_filter_(default_filter),
        named_filter_(loading.query.named_graph_filter()),
        kb_(loading.kb),
        name_(Document{file.path}.name()) {
    either_filter_.add(default_filter_);
    either_filter_.add(named_filter_);
    for (const std::string& name : file.names) graphs_.push_back(kb_.add_graph(name));
  }

  void read(std::size_t place) {
    check_holds(file_, reader_filter().kinds(), file_.has_own_graphs, loading_.query.query().source);
    const std::string scope = fmt::format("k{}", file_.number > 0 ? file_.number : place + 1);
    const ReadOptions options{.filter = &reader_filter(),
                              .limits = loading_.resources.limits,
                              .events = false,
                              .keep_graphs = file_.has_own_graphs,
                              .contexts = loading_.dataset.contexts};
    std::vector<Stats> unused(loading_.resources.threads);
    const auto source = open_kb_file(file_, {scope, scope}, options, loading_.stop.descriptor());
    if (!run_pipeline(*source, options, *this, unused, loading_.stop)) throw Interrupted();
  }

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override {
    show_warnings(*chunk, file_, loading_.log);
    raise_fault(*chunk, file_, lines_);
    lines_ += chunk->lines;
    add(*chunk);
    if (const std::uint64_t most_bytes = loading_.resources.memory_bytes; kb_.bytes() > most_bytes) {
      throw LimitError(
          Place{name_},
          fmt::format("the query's part of the KB needs more memory than the limit of {}", describe_bytes(most_bytes)),
          "raise the limit with --memory");
    }
    loading_.log.progress({name_, progress, kept_, "triples that the query can use"});
  }

 private:
  // A file that serves both kinds of graph is read for both, and then filtered for each.
  [[nodiscard]] const TripleFilter& reader_filter() const {
    if (!file_.in_default_graph) return named_filter_;
    return graphs_.empty() && !file_.has_own_graphs ? default_filter_ : either_filter_;
  }

  void add(const Chunk& chunk) {
    std::deque<std::vector<Triple>> filtered;
    std::vector<KnowledgeBase::Part> parts;
    const auto add_part = [&](std::span<const Triple> triples, TermId graph) {
      const TripleFilter& filter = graph == unbound ? default_filter_ : named_filter_;
      if (&filter != &reader_filter()) {
        std::ranges::copy_if(triples, std::back_inserter(filtered.emplace_back()), [&](const Triple& triple) {
          return filter.keeps(chunk.terms()[triple[1]], chunk.terms()[triple[2]]);
        });
        triples = filtered.back();
      }
      parts.push_back({triples, graph});
      kept_ += triples.size();
    };
    if (file_.in_default_graph) add_part(chunk.triples, unbound);
    for (const TermId graph : graphs_) add_part(chunk.triples, graph);
    for (const Section& section : chunk.sections) {
      if (section.name == unbound || !is_wanted(chunk.spelling(section.name))) continue;
      add_part(std::span(chunk.triples).subspan(section.triples_begin, section.triples_end - section.triples_begin),
               kb_.add_graph(chunk.spelling(section.name)));
    }
    kb_.add(chunk.terms(), parts);
  }

  [[nodiscard]] bool is_wanted(std::string_view name) const {
    const auto& picked = loading_.dataset.own_graphs;
    return !picked || std::ranges::count(*picked, name, &algebra::DatasetClause::graph) > 0;
  }

  const Loading& loading_;
  const Dataset::File& file_;
  const TripleFilter& default_filter_;
  const TripleFilter& named_filter_;
  KnowledgeBase& kb_;
  std::string name_;
  TripleFilter either_filter_;
  std::vector<TermId> graphs_;
  std::uint64_t lines_ = 0;
  std::uint64_t kept_ = 0;
};

TripleKind kind_of(Goal goal, const Dictionary& terms) {
  return TripleKind::of(text_of(goal.predicate, terms), text_of(goal.type, terms));
}

// Gives the default graph more of its snapshots' triples, as reasoning finds that it needs them.
class Fetcher {
 public:
  explicit Fetcher(const Loading& loading)
      : loading_(loading), terms_(loading.kb.dictionary()), fetched_(terms_.intern(vocabulary::rdf_type)) {}

  void operator()(const Goals& goals) {
    TripleFilter filter;
    for (const Goal goal : goals.all()) {
      if (fetched_.add(goal.predicate, goal.type))
        filter.keep(text_of(goal.predicate, terms_), text_of(goal.type, terms_));
    }
    for (std::size_t place = 0; place < loading_.dataset.files.size(); ++place) {
      Dataset::File file = loading_.dataset.files[place];
      if (!is_fetched_from(file)) continue;
      file.names.clear();
      file.has_own_graphs = false;
      FileLoader(loading_, file, filter).read(place);
    }
  }

  static bool is_fetched_from(const Dataset::File& file) { return file.snapshot && file.in_default_graph; }

 private:
  const Loading& loading_;
  Dictionary& terms_;
  Goals fetched_;
};

// A snapshot has each predicate apart, so the first block of every part goes before those that the query reads.
std::vector<ChosenBlock> blocks_to_skim(const snapshot::Document& document, const ReadOptions& options) {
  std::vector<ChosenBlock> blocks;
  for (const snapshot::Part& part : document.parts) {
    if (!part.lists_graphs() && !part.blocks.empty()) blocks.push_back({&part, part.blocks.data()});
  }
  std::ranges::copy(blocks_to_read(document, options), std::back_inserter(blocks));
  return blocks;
}

class Skimmer final : public ChunkConsumer {
 public:
  Skimmer(const std::function<void(const Chunk&)>& see, Stop& stop) : see_(see), stop_(stop) {}

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> /*progress*/) override {
    see_(*chunk);
    if (++chunks_ == most_chunks) stop_.request();
  }

 private:
  static constexpr unsigned most_chunks = 2048;

  const std::function<void(const Chunk&)>& see_;
  Stop& stop_;
  unsigned chunks_ = 0;
};

}  // namespace

void read_dataset(const Loading& loading) {
  const auto& [dataset, query, reasoning, kb, resources, log, stop, may_change] = loading;
  // Under entailment the query's filter keeps everything, as text must be read before its schema is known.
  const bool fetches = !may_change && reasoning.entailment != Entailment::none &&
                       std::ranges::any_of(dataset.files, Fetcher::is_fetched_from);
  const TripleFilter nothing;
  for (std::size_t place = 0; place < dataset.files.size(); ++place) {
    const Dataset::File& file = dataset.files[place];
    FileLoader(loading, file, fetches && file.snapshot ? nothing : query.kb_filter()).read(place);
  }
  if (fetches) {
    Fetcher fetch(loading);
    fetch(find_premises(reasoning, query, kb, std::ref(fetch), resources.memory_bytes));
  }
  log.end_progress();
  if (!dataset.own_graphs || may_change) return;
  for (const algebra::DatasetClause& clause : *dataset.own_graphs) {
    if (kb.has_graph(clause.graph)) continue;
    log.warn(Error(place_of(query.query(), clause.range), fmt::format("no --kb file has the graph {}", clause.graph),
                   "name its file with --graph IRI=FILE; nothing is fetched from the network"));
  }
}

TripleKinds find_partition(const Loading& loading) {
  TripleKinds kinds = loading.query.named_graph_filter().kinds();
  if (loading.reasoning.entailment == Entailment::none) {
    kinds.add(loading.query.kb_filter().kinds());
    return kinds;
  }
  const Goals premises =
      find_premises(loading.reasoning, loading.query, loading.kb, Fetcher(loading), loading.resources.memory_bytes);
  for (const Goal goal : premises.all()) kinds.add(kind_of(goal, loading.kb.dictionary()));
  return kinds;
}

void skim_dataset(const Dataset& dataset, const BoundQuery& query, const Limits& limits,
                  const std::function<void(const Chunk&)>& see) {
  for (const Dataset::File& file : dataset.files) {
    if (std::error_code unused; file.path == "-" || !std::filesystem::is_regular_file(file.path, unused)) continue;
    Stop enough;
    Skimmer skimmer(see, enough);
    Stats unused;
    const ReadOptions options{.filter = file.in_default_graph ? &query.kb_filter() : &query.named_graph_filter(),
                              .limits = limits,
                              .events = false,
                              .contexts = dataset.contexts};
    try {
      std::optional<Snapshot> reopened;  // Its file may have been overwritten since it was mapped.
      if (file.snapshot && reopened.emplace(file.path).documents().size() <= file.document) continue;
      const auto source =
          reopened ? make_snapshot_source(*reopened, blocks_to_skim(reopened->documents()[file.document], options), {})
                   : open_document({file.path}, limits, enough.descriptor());
      run_pipeline(*source, options, skimmer, {&unused, 1}, enough);
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace millrace
