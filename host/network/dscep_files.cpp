#include "host/network/dscep_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>

#include "host/network/properties.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Of each query. `inputTopic` and `graphQuery` have no use here.
constexpr std::array<std::string_view, 9> query_keys{
    "inputStreamTopics", "inputTopic", "outputTopic", "windowInfo", "query", "idProperty", "graphQuery", "kb", "rules"};

struct PropertiesFile {
  std::string path;
  std::vector<Property> properties;

  // As in Java, the last one counts.
  [[nodiscard]] const Stated* find(const std::string& key) const {
    for (const Property& each : std::views::reverse(properties)) {
      if (each.key.text == key) return &each.value;
    }
    return nullptr;
  }
};

std::vector<Stated> items_of(const Stated* list) {
  std::vector<Stated> items;
  for (std::string_view rest = list != nullptr ? std::string_view(list->text) : ""; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    if (!trimmed(item).empty()) items.push_back({std::string(trimmed(item)), list->place});
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
  }
  return items;
}

void check_keys(const PropertiesFile& file) {
  for (const auto& [key, value] : file.properties) {
    std::string_view name = key.text;
    if (name.starts_with("query") && name.size() > 5 && is_ascii_digit(name[5])) name.remove_prefix(name.find('_') + 1);
    if (name == "id" || name == "queryIDs" || std::ranges::count(query_keys, name) > 0) continue;
    if (name.starts_with("KAFKA_BROKER") && name != "KAFKA_BROKER")
      throw QueryError(key.place, "this key is spelled KAFKA_BROKER");
    if (std::ranges::none_of(name, [](char byte) { return byte >= 'a' && byte <= 'z'; })) continue;  // Of scepconfig.
    throw QueryError(key.place, fmt::format("a node's file has no key \"{}\"", key.text),
                     fmt::format("it has id, queryIDs, and after queryN_ any of {}", fmt::join(query_keys, ", ")));
  }
}

class DscepReader {
 public:
  DscepReader(std::span<const std::string> paths, const Defaults& defaults) : defaults_(defaults) {
    for (const std::string& path : paths) files_.push_back({path, read_properties(path)});
    for (const char* const name : {"scepconfig.properties", "operatorInput.properties"}) {
      const std::string path = path_beside(paths[0], name);
      if (fs::exists(path)) files_.push_back({path, read_properties(path)});
    }
    for (const PropertiesFile& file : files_) {
      const Stated* const brokers = file.find("KAFKA_BROKER");
      if (brokers == nullptr || !brokers_.empty()) continue;
      for (const Stated& broker : items_of(brokers))  // Kafka's own files put the protocol before each.
        brokers_ += (brokers_.empty() ? "" : ",") + broker.text.substr(broker.text.rfind('/') + 1);
    }
  }

  Draft read() && {
    for (const PropertiesFile& file : files_) {
      if (file.find("KAFKA_BROKER") == nullptr || file.find("queryIDs") != nullptr) check_keys(file);
      for (const Stated& id : items_of(file.find("queryIDs"))) add_query(file, id);
    }
    if (draft_.operators.empty())
      throw QueryError(Place{files_[0].path}, "no file has queryIDs, so there is nothing to run");
    return std::move(draft_);
  }

 private:
  // A key without the query's number, or in a file that is no node's, holds for all queries.
  [[nodiscard]] const Stated* setting(const PropertiesFile& file, const Stated& id, const std::string& key) const {
    if (const Stated* const own = file.find(fmt::format("query{}_{}", id.text, key))) return own;
    if (const Stated* const common = file.find(key)) return common;
    for (const PropertiesFile& other : files_) {
      if (other.find("queryIDs") == nullptr && other.find(key) != nullptr) return other.find(key);
    }
    return nullptr;
  }

  void add_query(const PropertiesFile& file, const Stated& id) {
    if (!std::ranges::all_of(id.text, is_ascii_digit))
      throw QueryError(id.place, fmt::format("\"{}\" is not the number of a query", id.text));
    const auto get = [&](const std::string& key) { return setting(file, id, key); };
    const Stated* const node = file.find("id");
    Draft::Operator& own = draft_.operators.emplace_back();
    own.options = defaults_.own;
    own.place = id.place;
    own.node = node != nullptr ? node->text : fs::path(file.path).stem().string();
    own.reads = items_of(get("inputStreamTopics"));
    if (get("windowInfo") != nullptr) own.window = *get("windowInfo");
    own.writes = get("outputTopic") != nullptr ? *get("outputTopic") : Stated{fmt::format("Q{}O", id.text), id.place};
    own.usual_event_id = "<http://rdfs.org/sioc/ns#id>";
    if (own.reads.empty()) throw QueryError(id.place, fmt::format("query{}_inputStreamTopics is missing", id.text));
    own.options.name = 'Q' + id.text;
    QueryOptions& query = own.options.query;
    find_query(file, id, query);
    for (const Stated& kb : items_of(get("kb"))) query.kb_files.push_back(path_beside(kb.place.source, kb.text));
    for (const Stated& rules : items_of(get("rules")))
      query.rule_files.push_back(path_beside(rules.place.source, rules.text));
    if (const Stated* const property = get("idProperty")) own.options.event_id = property->text;
    for (const Stated& topic : own.reads) stream_of(topic);
    OutputOptions output = defaults_.output;
    output.node = own.node;
    output.producer = id.text;
    output.format = output.format.value_or(ResultFormat::dscep);
    Draft::Stream& results = stream_of(own.writes);
    output.write_to(results.input.source);
    if (!brokers_.empty()) results.outputs = {output};
  }

  // DSCEP lists its queries in its source, so here they are files beside the node's, unless that has them.
  void find_query(const PropertiesFile& file, const Stated& id, QueryOptions& query) const {
    const std::array names{fmt::format("query{}.rq", id.text), fmt::format("Q{}.rq", id.text)};
    const auto* const beside =
        std::ranges::find_if(names, [&](const std::string& name) { return fs::exists(path_beside(file.path, name)); });
    const Stated* stated = file.find(fmt::format("query{}_query", id.text));
    if (stated == nullptr && beside == names.end()) stated = setting(file, id, "query");
    if (stated != nullptr && stated->text.find('{') != std::string::npos) {
      query.path = stated->place.source;
      query.text =
          std::string(stated->place.line - 1, '\n') + std::string(stated->place.column - 1, ' ') + stated->text;
    } else if (stated != nullptr) {
      query.path = path_beside(stated->place.source, stated->text);
    } else if (beside != names.end()) {
      query.path = path_beside(file.path, *beside);
    } else {
      throw QueryError(id.place, fmt::format("the text of query {} is nowhere", id.text),
                       fmt::format("put it in {} beside this file, or add query{}_query=FILE", names[0], id.text));
    }
  }

  // A topic ends if one of our own nodes writes it, and says so.
  Draft::Stream& stream_of(const Stated& topic) {
    const auto known =
        std::ranges::find(draft_.streams, topic.text, [](const Draft::Stream& stream) { return stream.name.text; });
    if (known != draft_.streams.end()) return *known;
    Draft::Stream& stream = draft_.streams.emplace_back(Draft::Stream{topic, defaults_.input});
    stream.input.producers = std::max<std::uint64_t>(stream.input.producers, 1);
    try {
      if (!brokers_.empty()) stream.input.read_from(fmt::format("kafka://{}/{}", brokers_, topic.text));
    } catch (const UsageError& error) {
      throw QueryError(topic.place, error.what(), error.help());
    }
    return stream;
  }

  const Defaults& defaults_;
  std::vector<PropertiesFile> files_;
  std::string brokers_;
  Draft draft_{.is_of_dscep = true};
};

}  // namespace

Draft read_dscep_files(std::span<const std::string> paths, const Defaults& defaults) {
  return DscepReader(paths, defaults).read();
}

}  // namespace millrace
