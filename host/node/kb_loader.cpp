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

// With only the roles that matter to the choice.
Dataset::File chosen_of(Dataset::File file, const GraphChoice& choice) {
  file.in_default_graph = file.in_default_graph && choice.merges({});
  std::erase_if(file.names, [&](const std::string& name) { return !choice.reads(name); });
  file.has_own_graphs = file.has_own_graphs && (choice.merges_named_graphs() || choice.has_named_graphs());
  return file;
}

bool feeds_default_graph(const Dataset::File& file, const GraphChoice& choice) {
  return (file.in_default_graph && choice.merges({})) || (file.has_own_graphs && choice.merges_named_graphs()) ||
         std::ranges::any_of(file.names, [&](const std::string& name) { return choice.merges(name); });
}

bool feeds_named_graphs(const Dataset::File& file, const GraphChoice& choice) {
  return (file.has_own_graphs && choice.has_named_graphs()) ||
         std::ranges::any_of(file.names, [&](const std::string& name) { return choice.names(name); });
}

// Shows what one file has of the chosen graphs, less what updates have removed.
class FileReader final : public ChunkConsumer {
 public:
  FileReader(const Dataset& dataset, std::size_t place, const GraphChoice& choice, Log& log, SeeParts see)
      : dataset_(dataset),
        file_(chosen_of(dataset.files[place], choice)),
        scope_(fmt::format("k{}", file_.number > 0 ? file_.number : place + 1)),
        choice_(choice),
        log_(log),
        see_(std::move(see)) {}

  void read(const TripleFilter& filter, const std::string& user, const Resources& resources, Stop& stop) {
    if (!file_.in_default_graph && file_.names.empty() && !file_.has_own_graphs) return;
    check_holds(file_, filter.kinds(), file_.has_own_graphs, user);
    show(Chunk());  // An empty file is a graph too.
    const ReadOptions options{.filter = &filter,
                              .limits = resources.limits,
                              .events = false,
                              .keep_graphs = file_.has_own_graphs,
                              .contexts = dataset_.contexts};
    std::vector<Stats> unused(resources.threads);
    const auto source = open_kb_file(file_, {scope_, scope_}, options, stop.descriptor());
    if (!run_pipeline(*source, options, *this, unused, stop)) throw Interrupted();
  }

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override {
    show_warnings(*chunk, file_, log_);
    raise_fault(*chunk, file_, lines_);
    lines_ += chunk->lines;
    progress_ = progress;
    show(*chunk);
  }

  [[nodiscard]] std::optional<double> progress() const { return progress_; }

 private:
  void show(const Chunk& chunk) {
    const Amendments* const amendments = dataset_.amendments;
    std::deque<std::vector<Triple>> amended;
    std::vector<GraphPart> parts;
    const auto add_part = [&](std::string_view graph, std::span<const Triple> triples) {
      if (amendments != nullptr) {
        if (amendments->has_dropped(graph)) return;
        amendments->leave_out_removed(chunk.terms(), graph, amended.emplace_back(triples.begin(), triples.end()));
        triples = amended.back();
      }
      parts.push_back({graph, triples});
    };
    if (file_.in_default_graph) add_part({}, chunk.triples);
    for (const std::string& name : file_.names) add_part(name, chunk.triples);
    for (const Section& section : chunk.sections) {
      if (section.name == unbound || !is_wanted(chunk.spelling(section.name))) continue;
      add_part(chunk.spelling(section.name),
               std::span(chunk.triples).subspan(section.triples_begin, section.triples_end - section.triples_begin));
    }
    see_(chunk.terms(), parts);
  }

  [[nodiscard]] bool is_wanted(std::string_view name) const {
    const auto& picked = dataset_.own_graphs;
    return choice_.reads(name) && (!picked || std::ranges::count(*picked, name, &algebra::DatasetClause::graph) > 0);
  }

  const Dataset& dataset_;
  Dataset::File file_;
  std::string scope_;
  const GraphChoice& choice_;
  Log& log_;
  SeeParts see_;
  std::uint64_t lines_ = 0;
  std::optional<double> progress_;
};

// Puts the chosen graphs into the KB. `default_filter` says what the default graph gets.
class GraphLoader {
 public:
  GraphLoader(const Loading& loading, const GraphChoice& choice, const TripleFilter& default_filter)
      : loading_(loading),
        choice_(choice),
        default_filter_(default_filter),
        named_filter_(loading.query.named_graph_filter()),
        kb_(loading.kb) {
    either_filter_.add(default_filter_);
    either_filter_.add(named_filter_);
  }

  void load_file(std::size_t place) {
    const Dataset::File& file = loading_.dataset.files[place];
    const std::string name = Document{file.path}.name();
    const TripleFilter& filter = filter_for(feeds_default_graph(file, choice_), feeds_named_graphs(file, choice_));
    FileReader reader(loading_.dataset, place, choice_, loading_.log,
                      [&](const TermsView& terms, std::span<const GraphPart> parts) {
                        add(terms, parts, filter, name);
                        loading_.log.progress({name, reader.progress(), kept_, "triples that the query can use"});
                      });
    reader.read(filter, user(), loading_.resources, loading_.stop);
  }

  void load_added() {
    if (loading_.dataset.amendments == nullptr) return;
    const TripleFilter& filter = filter_for(!choice_.merged.empty(), choice_.has_named_graphs());
    loading_.dataset.amendments->show_added(
        filter, choice_,
        [&](const TermsView& terms, std::span<const GraphPart> parts) { add(terms, parts, filter, user()); });
  }

 private:
  [[nodiscard]] const std::string& user() const { return loading_.query.query().source; }

  // What serves both kinds of graph is read for both, and then filtered for each.
  [[nodiscard]] const TripleFilter& filter_for(bool default_graph, bool named_graphs) const {
    if (!default_graph) return named_filter_;
    return named_graphs ? either_filter_ : default_filter_;
  }

  void add(const TermsView& terms, std::span<const GraphPart> given, const TripleFilter& read_with,
           const std::string& source) {
    std::deque<std::vector<Triple>> filtered;
    std::vector<KnowledgeBase::Part> parts;
    const auto add_part = [&](std::span<const Triple> triples, const TripleFilter& filter, TermId graph) {
      if (&filter != &read_with) {
        std::ranges::copy_if(triples, std::back_inserter(filtered.emplace_back()),
                             [&](const Triple& triple) { return filter.keeps(terms[triple[1]], terms[triple[2]]); });
        triples = filtered.back();
      }
      parts.push_back({triples, graph});
      kept_ += triples.size();
    };
    for (const auto& [graph, triples] : given) {
      // Graphs that may change are kept apart, and merged for each version.
      if (choice_.merges(graph))
        add_part(triples, default_filter_, loading_.may_change && !graph.empty() ? kb_.add_graph(graph) : unbound);
      if (choice_.names(graph)) add_part(triples, named_filter_, kb_.add_graph(graph));
    }
    kb_.add(terms, parts);
    if (const std::uint64_t most_bytes = loading_.resources.memory_bytes; kb_.bytes() > most_bytes) {
      throw LimitError(
          Place{source},
          fmt::format("the query's part of the KB needs more memory than the limit of {}", describe_bytes(most_bytes)),
          "raise the limit with --memory");
    }
  }

  const Loading& loading_;
  const GraphChoice& choice_;
  const TripleFilter& default_filter_;
  const TripleFilter& named_filter_;
  KnowledgeBase& kb_;
  TripleFilter either_filter_;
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
    const GraphChoice choice{loading_.dataset.choice.merged, GraphChoice::Names()};
    GraphLoader loader(loading_, choice, filter);
    for (std::size_t place = 0; place < loading_.dataset.files.size(); ++place) {
      if (loading_.dataset.files[place].snapshot) loader.load_file(place);
    }
    loader.load_added();
  }

  static bool is_of_use(const Dataset& dataset) {
    return dataset.amendments != nullptr || std::ranges::any_of(dataset.files, [&](const Dataset::File& file) {
             return file.snapshot && feeds_default_graph(file, dataset.choice);
           });
  }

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
  const bool fetches = !may_change && reasoning.entailment != Entailment::none && Fetcher::is_of_use(dataset);
  const TripleFilter nothing;
  for (std::size_t place = 0; place < dataset.files.size(); ++place) {
    GraphLoader(loading, dataset.choice, fetches && dataset.files[place].snapshot ? nothing : query.kb_filter())
        .load_file(place);
  }
  GraphLoader(loading, dataset.choice, fetches ? nothing : query.kb_filter()).load_added();
  if (fetches) {
    Fetcher fetch(loading);
    fetch(find_premises(reasoning, query, kb, std::ref(fetch), resources.memory_bytes));
  }
  log.end_progress();
  for (const algebra::DatasetClause& clause : query.query().dataset) {
    if (!may_change || !dataset.choice.merges(clause.graph) || kb.has_graph(clause.graph)) continue;
    log.warn(Error(place_of(query.query(), clause.range),
                   fmt::format("no file has the graph {}, so it holds only what updates put there", clause.graph)));
  }
  for (const std::string& name : dataset.choice.named.value_or(GraphChoice::Names())) kb.add_graph(name);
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

void scan_dataset(const Dataset& dataset, const TripleFilter& filter, const std::string& user,
                  const Resources& resources, Log& log, Stop& stop, const SeeParts& see) {
  for (std::size_t place = 0; place < dataset.files.size(); ++place)
    FileReader(dataset, place, dataset.choice, log, see).read(filter, user, resources, stop);
  if (dataset.amendments != nullptr) dataset.amendments->show_added(filter, dataset.choice, see);
}

void skim_dataset(const Dataset& dataset, const BoundQuery& query, const Limits& limits,
                  const std::function<void(const Chunk&)>& see) {
  for (const Dataset::File& file : dataset.files) {
    if (std::error_code unused; file.path == "-" || !std::filesystem::is_regular_file(file.path, unused)) continue;
    const bool is_merged = feeds_default_graph(file, dataset.choice);
    if (!is_merged && !feeds_named_graphs(file, dataset.choice)) continue;
    Stop enough;
    Skimmer skimmer(see, enough);
    Stats unused;
    const ReadOptions options{.filter = is_merged ? &query.kb_filter() : &query.named_graph_filter(),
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
