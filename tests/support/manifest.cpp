#include "tests/support/manifest.hpp"

#include <map>
#include <utility>

#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/turtle_parser.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::test {
namespace {

// Properties go by their local names, which the manifests' vocabularies do not share.
class ManifestGraph : public StatementSink {
 public:
  void add(const Statement& statement) override {
    const std::string property = local_name(statement.predicate);
    values_[{std::string(statement.subject), property}] = statement.object;
    if (property == "entries" || property == "include" || property == "assumedTestBase") {
      values_[{"", property}] = statement.object;
    }
  }

  // The empty subject is the manifest itself.
  [[nodiscard]] std::string value(const std::string& subject, const std::string& property) const {
    const auto found = values_.find({subject, property});
    return found != values_.end() ? found->second : "";
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& property) const {
    std::vector<std::string> items;
    for (std::string cell = value("", property); !cell.empty() && cell != vocabulary::rdf_nil;
         cell = value(cell, "rest")) {
      items.push_back(value(cell, "first"));
    }
    return items;
  }

  static std::string local_name(std::string_view spelling) {
    const std::string_view iri = without_brackets(spelling);
    return std::string(iri.substr(iri.find_last_of("#/") + 1));
  }

 private:
  std::map<std::pair<std::string, std::string>, std::string> values_;
};

std::string path_of(const std::string& spelling) {
  return spelling.starts_with('<') ? file_path_of(without_brackets(spelling)).value_or("") : "";
}

}  // namespace

std::vector<ManifestEntry> read_manifest(const std::filesystem::path& manifest) {
  ManifestGraph graph;
  parse_turtle(*open_text(manifest), manifest, file_iri(manifest), {}, TurtleSyntax::turtle, graph);
  const std::string assumed_base = graph.value("", "assumedTestBase");

  std::vector<ManifestEntry> entries;
  for (const std::string& test : graph.list("entries")) {
    const std::string action = graph.value(test, "action");
    ManifestEntry entry{ManifestGraph::local_name(test), ManifestGraph::local_name(graph.value(test, "type")),
                        path_of(action.starts_with("_:") ? graph.value(action, "query") : action),
                        path_of(graph.value(test, "result"))};
    entry.base = assumed_base.empty() ? file_iri(entry.action)
                                      : resolve_iri(without_brackets(assumed_base),
                                                    std::filesystem::path(entry.action).filename().string());
    entries.push_back(std::move(entry));
  }
  for (const std::string& included : graph.list("include")) {
    for (ManifestEntry& entry : read_manifest(path_of(included))) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace millrace::test
