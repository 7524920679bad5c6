#include "host/store/stored_kb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "host/node/build_snapshot.hpp"
#include "host/node/kb_loader.hpp"
#include "host/node/prepared_query.hpp"
#include "io/text/byte_source.hpp"
#include "kb/atomic_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// What a request has to say is not for the server's console, and nor are the places of its snapshots.
class QuietLog final : public Log {
 public:
  explicit QuietLog(Log* of_start = nullptr) : of_start_(of_start) {}

  void warn(const Error& warning) override {
    if (of_start_ != nullptr) of_start_->warn(warning);
  }
  void note(const std::string& /*news*/) override {}
  void show(const std::string& /*lines*/) override {}
  void progress(const Progress& progress) override {
    if (of_start_ != nullptr) of_start_->progress(progress);
  }
  void end_progress() override {
    if (of_start_ != nullptr) of_start_->end_progress();
  }

 private:
  Log* of_start_;
};

std::string fresh_path(const std::string& folder, const std::string& name) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw IoError(Place{folder}, "cannot make the folder: " + failure.message());
  std::string path = fs::path(folder) / name;
  fs::remove(path + ".draft1", failure);  // Of a start that was killed.
  return path;
}

bool is_whole(const Dataset::File& file) {
  return file.stored().held.covers({}) && file.stored().graphs != snapshot::Graphs::left_out;
}

}  // namespace

StoredKb::StoredKb(QueryOptions options, const Resources& resources, const std::string& folder, Log& log, Stop& stop)
    : options_(std::move(options)), resources_{1, resources.memory_bytes, resources.limits} {
  options_.is_confined = true;
  // No query's prefixes may change what these name.
  const algebra::Query names{.base = base_of(options_)};
  for (QueryOptions::Graph& graph : options_.graphs) graph.iri = spell_iri(graph.iri, names);
  for (ServiceOptions::Allowed& allowed : options_.services.allowed) allowed.iri = spell_iri(allowed.iri, names);

  store_files(folder, resources, log, stop);
  whole_ = whole_dataset(options_, names);
  reasoning_ = read_reasoning(options_, resources.limits);
  reasoning_.stream_schema = false;
  reasoning_.why.clear();
  const PreparedQuery checks_rules(parse("ASK {}"), reasoning_);
}

void StoredKb::store_files(const std::string& folder, const Resources& resources, Log& log, Stop& stop) {
  std::vector<std::string*> paths;
  paths.reserve(options_.kb_files.size() + options_.graphs.size());
  for (std::string& path : options_.kb_files) paths.push_back(&path);
  for (QueryOptions::Graph& graph : options_.graphs) paths.push_back(&graph.path);
  const auto hide = [&](const std::string& path, const std::string& given) {
    if (path.find('/') != std::string::npos) file_names_.emplace_back(path, fs::path(given).filename());
  };

  QuietLog quiet(&log);
  std::vector<std::pair<std::string, std::string>> built;  // A file that is given twice has its blank nodes once.
  for (std::string* const path : paths) {
    const std::string given = *path;
    if (!is_snapshot(given)) {
      auto known = std::ranges::find_if(built, [&](const auto& done) { return same_file(done.first, given); });
      if (known == built.end()) {
        const std::string out = fresh_path(folder, fmt::format("kb{}.snapshot", built.size() + 1));
        build_snapshot({.files = {given}, .out = out, .query = {.contexts = options_.contexts}, .resources = resources},
                       quiet, stop);
        known = built.emplace(built.end(), given, out);
      }
      *path = known->second;
    }
    hide(*path, given);
  }

  // Each continuous query reads the rules again.
  for (std::size_t number = 0; std::string & path : options_.rule_files) {
    const std::string given = path;
    if (std::error_code unused; given == "-" || !fs::is_regular_file(given, unused)) {
      const std::string text = read_text(given, resources.limits.message_bytes, "--max-message");
      path = fresh_path(folder, fmt::format("piped{}.rules", ++number));
      AtomicFile copy(path);
      copy.write_at(0, text);
      copy.commit();
    }
    hide(path, given);
  }
  std::ranges::sort(file_names_, std::greater(), [](const auto& file) { return file.first.size(); });
}

std::string StoredKb::without_paths(std::string text) const {
  for (const auto& [path, name] : file_names_) {
    for (std::size_t at = text.find(path); at != std::string::npos; at = text.find(path, at + name.size()))
      text.replace(at, path.size(), name);
  }
  return text;
}

algebra::Query StoredKb::parse(std::string text) const {
  QuietLog quiet;
  return read_plain_query({.path = "query", .text = std::move(text), .base = options_.base, .is_confined = true},
                          resources_.limits, "a continuous query is registered with PUT /queries/NAME", quiet);
}

Dataset StoredKb::dataset_for(const GraphChoice& choice, const Changes& changes) const {
  return {.files = whole_.files, .choice = choice, .amendments = changes.empty() ? nullptr : &changes};
}

void StoredKb::evaluate(algebra::Query query, const std::string& default_graph, const Changes& changes,
                        const std::function<void(PlainEvaluation&)>& use) const {
  QuietLog quiet;
  PreparedQuery prepared(std::move(query), reasoning_);
  prepared.connect(options_.services, resources_, quiet);
  GraphChoice choice = choose_graphs(prepared.query());
  if (!default_graph.empty()) choice.merged = {default_graph};
  prepared.load_dataset(dataset_for(choice, changes), BackendChoice::cpu, options_.optimize, resources_, quiet, never_);
  Stats stats;
  Profile profile;
  PlainEvaluation evaluation(prepared, {.memory_bytes = resources_.memory_bytes, .optimize = options_.optimize}, quiet,
                             stats, profile);
  use(evaluation);
}

void StoredKb::scan(const GraphChoice& choice, const TripleFilter& filter, const Changes& changes,
                    const SeeParts& see) const {
  QuietLog quiet;
  scan_dataset(dataset_for(choice, changes), filter, "the update", resources_, quiet, never_, see);
}

// A snapshot is not stored by graph, so it is worth knowing that it has none of these.
void StoredKb::scan(const GraphChoice& choice, const Changes& changes, const SeeParts& see) const {
  TripleFilter everything;
  everything.keep({}, {});
  const auto is_in_files = [&](const std::string& name) {
    return name.empty() || (!changes.has_dropped(name) && has_graph(name));
  };
  if (choice.named && std::ranges::none_of(*choice.named, is_in_files) &&
      std::ranges::none_of(choice.merged, is_in_files)) {
    changes.show_added(everything, choice, see);
  } else {
    scan(choice, everything, changes, see);
  }
}

bool StoredKb::has_graph(std::string_view name) const {
  const std::scoped_lock lock(graphs_mutex_);
  if (!graphs_) {
    auto names = std::make_unique<Dictionary>();
    scan({.merged = {}}, TripleFilter(), Changes(), [&](const TermsView& /*terms*/, std::span<const GraphPart> parts) {
      for (const GraphPart& part : parts) names->intern(part.graph);
    });
    graphs_ = std::move(names);
  }
  return graphs_->find(name) != unbound;
}

// For each edit that is State::removed, whether the files have its quad.
std::vector<bool> StoredKb::find_removed(const EditSet& edits) const {
  const bool may_lack_some = !std::ranges::all_of(whole_.files, is_whole);
  std::vector<bool> found(edits.edits().size(), may_lack_some);
  if (may_lack_some) return found;
  std::set<TermId> predicates;
  for (std::size_t number = 0; number < found.size(); ++number) {
    const EditSet::Edit& edit = edits.edits()[number];
    if (edit.state != EditSet::State::removed) continue;
    if (edit.key.predicate == unbound) {
      found[number] = has_graph(edits.text(edit.key.graph));
    } else if (edit.key.graph == unbound || has_graph(edits.text(edit.key.graph))) {
      predicates.insert(edit.key.predicate);
    }
  }
  if (predicates.empty()) return found;
  TripleFilter filter;
  for (const TermId predicate : predicates) filter.keep(edits.text(predicate), {});
  scan({}, filter, Changes(), [&](const TermsView& terms, std::span<const GraphPart> parts) {
    for (const auto& [graph, triples] : parts) {
      const TermId name = graph.empty() ? unbound : edits.terms().find(graph);
      if (name == unbound && !graph.empty()) continue;
      for (const Triple& triple : triples) {
        if (const EditSet::Edit* const edit = edits.find(terms, triple, name))
          found[edit - edits.edits().data()] = true;
      }
    }
  });
  return found;
}

Changes StoredKb::tidied(const Changes& changes) const {
  Layer all = changes.merged();
  if (std::ranges::count(all->edits(), EditSet::State::removed, &EditSet::Edit::state) > 0) {
    const std::vector<bool> found = find_removed(*all);
    const auto kept = std::make_shared<EditSet>();
    for (std::size_t number = 0; number < found.size(); ++number) {
      const EditSet::Edit& edit = all->edits()[number];
      if (edit.state != EditSet::State::removed) {
        kept->copy(*all, edit);
      } else if (found[number]) {
        kept->copy(*all, {edit.key, EditSet::State::removed_from_files});
      }
    }
    kept->seal();
    all = kept;
  }
  Changes tidy;
  tidy.push(std::move(all));
  return tidy;
}

}  // namespace millrace
