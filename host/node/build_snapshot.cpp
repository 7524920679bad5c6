#include "host/node/build_snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "host/node/file_guard.hpp"
#include "host/node/kb_file.hpp"
#include "host/node/pipeline.hpp"
#include "host/node/prepared_query.hpp"
#include "io/read/document_source.hpp"
#include "io/text/vocabulary.hpp"
#include "kb/snapshot_writer.hpp"

namespace millrace {
namespace {

// What the queries can touch.
struct Cut {
  TripleKinds kinds;
  bool with_graphs = false;
};

// With no cut, it holds all that the file does.
snapshot::Document document_for(const Dataset::File& file, const std::optional<Cut>& cut) {
  using snapshot::Graphs;
  snapshot::Document document{std::filesystem::path(Document{file.path}.name()).filename(),
                              file.may_name_graphs() ? Graphs::held : Graphs::none_in_syntax,
                              TripleKinds::everything()};
  if (file.snapshot) document = {file.stored().name, file.stored().graphs, file.stored().held};
  if (!cut) return document;
  check_holds(file, cut->kinds, cut->with_graphs, "a --for query");
  document.held = cut->kinds;
  if (document.graphs == Graphs::held && !cut->with_graphs) document.graphs = Graphs::left_out;
  return document;
}

class Copier final : public ChunkConsumer {
 public:
  Copier(const Dataset::File& file, SnapshotWriter& writer, Log& log)
      : file_(file), name_(Document{file.path}.name()), writer_(writer), log_(log) {}

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override {
    show_warnings(*chunk, file_, log_);
    raise_fault(*chunk, file_, lines_);
    lines_ += chunk->lines;
    const TermsView terms = chunk->terms();
    std::size_t next = 0;
    const auto add_until = [&](std::size_t end, TermId graph) {
      for (; next < end; ++next) writer_.add(terms, chunk->triples[next], graph);
    };
    for (const Section& section : chunk->sections) {
      add_until(section.triples_begin, unbound);
      if (section.name != unbound) writer_.list_graph(terms[section.name]);
      add_until(section.triples_end, section.name);
    }
    add_until(chunk->triples.size(), unbound);
    log_.progress({name_, progress, writer_.statements(), "statements"});
  }

 private:
  const Dataset::File& file_;
  std::string name_;
  SnapshotWriter& writer_;
  Log& log_;
  std::uint64_t lines_ = 0;
};

class Builder {
 public:
  Builder(const BuildOptions& options, Log& log, Stop& stop) : options_(options), log_(log), stop_(stop) {}

  void build() {
    const Limits& limits = options_.resources.limits;
    const Reasoning reasoning = read_reasoning(options_.query, limits);
    std::deque<PreparedQuery> queries;
    for (QueryOptions query = options_.query; const std::string& path : options_.query_paths) {
      query.path = path;
      queries.emplace_back(read_query(query, limits, log_), reasoning);
    }

    Dataset dataset = dataset_of(options_.files);
    // The schema decides what is kept, and may come last. So text, which may be a pipe, is stored whole first.
    if (reasoning.entailment != Entailment::none &&
        std::ranges::any_of(dataset.files, [](const Dataset::File& file) { return !file.snapshot; })) {
      AtomicFile whole(options_.out);
      write(dataset, std::nullopt, whole);
      const auto stored = std::make_shared<const Snapshot>(whole.draft_path());
      for (std::size_t number = 0; number < dataset.files.size(); ++number) {
        dataset.files[number].snapshot = stored;
        dataset.files[number].document = number;
      }
    }

    std::optional<Cut> cut;
    for (; !queries.empty(); queries.pop_front()) {
      if (!cut) cut.emplace();
      cut->kinds.add(queries.front().find_partition(dataset, options_.resources, log_, stop_));
      cut->with_graphs = cut->with_graphs || queries.front().query().reads_named_graphs();
    }
    AtomicFile out(options_.out);
    const std::string summary = write(dataset, cut, out);
    out.commit();
    log_.note(fmt::format("wrote {}: {}", options_.out, summary));
  }

 private:
  std::string write(const Dataset& dataset, const std::optional<Cut>& cut, AtomicFile& out) {
    SnapshotWriter writer(out, vocabulary::rdf_type, options_.resources.memory_bytes);
    std::vector<Stats> unused(options_.resources.threads);
    for (const Dataset::File& file : dataset.files) {
      snapshot::Document document = document_for(file, cut);
      TripleFilter filter;  // The writer looks at the objects.
      for (const TripleKind& kind : document.held.all()) filter.keep(kind.predicate, {});
      const ReadOptions reading{.filter = &filter,
                                .limits = options_.resources.limits,
                                .events = false,
                                .keep_graphs = document.graphs == snapshot::Graphs::held,
                                .contexts = options_.query.contexts};
      writer.begin_document(std::move(document));
      Copier copier(file, writer, log_);
      const auto source = open_kb_file(file, {.is_verbatim = true}, reading, stop_.descriptor());
      if (!run_pipeline(*source, reading, copier, unused, stop_)) throw Interrupted();
    }
    writer.finish();
    log_.end_progress();
    return fmt::format("{} statements in {}", writer.statements(), describe_bytes(writer.bytes()));
  }

  const BuildOptions& options_;
  Log& log_;
  Stop& stop_;
};

}  // namespace

void build_snapshot(const BuildOptions& options, Log& log, Stop& stop) {
  std::vector<std::string> inputs = options.files;
  inputs.insert(inputs.end(), options.query_paths.begin(), options.query_paths.end());
  inputs.insert(inputs.end(), options.query.rule_files.begin(), options.query.rule_files.end());
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input can be read only once");
  check_files_differ(std::move(inputs), {options.out});
  if (std::error_code unused; std::filesystem::is_regular_file(options.out, unused) && !is_snapshot(options.out) &&
                              syntax_for_extension(extension_of(options.out))) {
    throw UsageError(fmt::format("{} looks like a file of RDF, which the snapshot would replace", options.out),
                     "give -o another name, such as kb.snapshot");
  }
  try {
    Builder(options, log, stop).build();
  } catch (const Interrupted&) {
    throw Error(fmt::format("stopped before {} was written", options.out));
  }
}

}  // namespace millrace
