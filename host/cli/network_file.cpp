#include "host/cli/network_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "host/cli/toml_file.hpp"
#include "host/network/dscep_files.hpp"
#include "host/options/mapping_options.hpp"
#include "host/options/run_options.hpp"
#include "host/options/values.hpp"
#include "io/transport/keys.hpp"

namespace millrace {
namespace {

// A node would find it only when it listens or connects.
void check_address(const std::string& text) {
  if (!is_endpoint(text) || (!text.starts_with("tcp://") && !text.starts_with("link://"))) return;
  const std::size_t colon = text.rfind(':');
  if (colon <= text.find("://") + 3) throw UsageError(fmt::format("{} needs a host and a port", text));
  count_value("a port", text.substr(colon + 1), 1, 65535);
}

const Stated& only_value(const TomlEntry& entry) {
  if (entry.is_list) throw QueryError(entry.key.place, fmt::format("{} takes one value, not a list", entry.key.text));
  return entry.values.front();
}

// The keys of one table, declared as a command's options are.
class TableKeys final : public Command {
 public:
  TableKeys(const TomlTable& table, std::string what) : Command(std::move(what), {}), table_(table) {}

  Option& stated(const std::string& name, Stated& target) {
    return own().value(name, "TEXT", {},
                       [this, &target](const std::string& /*key*/, const std::string& /*text*/) { target = *value_; });
  }

  void list(const std::string& name, const std::string& kind, const std::function<void(Stated)>& add) {
    own()
        .value(name, kind, {},
               [this, add](const std::string& /*key*/, const std::string& text) { add({text, value_->place}); })
        .is_repeatable = true;
  }

  void meeting(const std::string& name, Meeting& target) {
    for (const bool is_address : {true, false}) {
      own().value(
          is_address ? name : "--listen", "ENDPOINT", {},
          [this, &target, is_address](const std::string& key, const std::string& text) {
            if (transport_of(text) != Transport::link && transport_of(text) != Transport::kafka)
              throw UsageError(fmt::format("{} takes link://HOST:PORT, link+ipc://PATH or kafka://BROKERS/TOPIC", key));
            check_address(text);
            if (is_address) target.address = *value_;
            if (!is_address) target.listen = text;
          });
    }
  }

  OptionGroup own() { return group({}); }

  void read() {
    for (const TomlEntry& entry : table_.entries) {
      if (entry.key.text.starts_with("param.")) {
        read_parameter(entry);
        continue;
      }
      std::string name = "--" + entry.key.text;
      std::ranges::replace(name, '_', '-');
      const auto option = std::ranges::find(options(), name, &Option::name);
      if (option == options().end()) refuse_key(entry.key);
      read_entry(entry, *option);
    }
  }

  void require(bool is_given, std::string_view keys) const {
    if (!is_given) throw QueryError(table_.place, fmt::format("{} needs {}", name(), keys));
  }

  void run(Log& /*log*/) override {}

 private:
  // `param.limit = 3` is `param = "limit=3"`.
  void read_parameter(const TomlEntry& entry) {
    const auto option = std::ranges::find(options(), "--param", &Option::name);
    if (option == options().end()) refuse_key(entry.key);
    const Stated& value = only_value(entry);
    const std::string name = entry.key.text.substr(entry.key.text.find('.') + 1);
    read_entry({{"param", entry.key.place}, {{name + '=' + value.text, value.place}}}, *option);
  }

  void read_entry(const TomlEntry& entry, const Option& option) {
    const std::string& key = entry.key.text;
    if (entry.is_list && !option.is_repeatable)
      throw QueryError(entry.key.place, fmt::format("{} takes one value, not a list", key));
    if (key == "command" && !entry.is_list)
      throw QueryError(entry.key.place, "a command is a list of words, and no shell reads it",
                       R"(write command = ["program", "argument"])");
    for (const Stated& value : entry.values) {
      value_ = &value;
      try {
        if (option.kind.empty() && value.text != "true" && value.text != "false")
          throw UsageError(key + " is true or false");
        if (!option.kind.empty() || value.text == "true") option.read(key, with_path_resolved(value, option.kind));
      } catch (const UsageError& error) {
        throw QueryError(value.place, error.what(), error.help());
      }
    }
  }

  static std::string with_path_resolved(const Stated& value, const std::string& kind) {
    if (kind == "FILE" && value.text.empty()) throw UsageError("this needs a file");
    if (kind == "FILE" && printable(value.text) != value.text)
      throw UsageError("this path has a control character",
                       "between double quotes a backslash starts an escape; write / for it");
    if (kind == "FILE") check_address(value.text);
    if (kind == "FILE") return path_beside(value.place.source, value.text);
    if (kind != "IRI=FILE") return value.text;
    const auto [iri, path] = named_place(value.text);
    return iri.empty() ? value.text : fmt::format("{}={}", iri, path_beside(value.place.source, path));
  }

  [[noreturn]] void refuse_key(const Stated& key) const {
    if (key.text == "from" || key.text == "to" || key.text == "via")
      throw QueryError(key.place, fmt::format("{} has no key \"{}\"", name(), key.text),
                       "that belongs in a [[stream]], which may have the operator's name");
    std::vector<std::string> known;
    for (const Option& option : options()) known.push_back(option.name.substr(2));
    refuse_unknown_key(key, name(), known);
  }

  const TomlTable& table_;
  const Stated* value_ = nullptr;
};

void add_command_keys(TableKeys& keys, CommandOptions& command) {
  keys.list("--command", "WORD", [&](Stated word) { command.words.push_back(std::move(word.text)); });
  OptionGroup own = keys.own();
  own.value("--timeout", "DURATION", {}, [&](const std::string& key, const std::string& text) {
    command.timeout = duration_value(key, text);
    if (command.timeout.count() == 0) throw UsageError(key + " must be more than 0");
  });
  own.count("--retries", {}, command.retries, 0, 1000);
  own.flag("--persistent", {}, command.is_persistent);
  own.choice<bool>("--input", {}, command.gets_triples, {{"nquads", false}, {"ntriples", true}});
}

void add_operator(const TomlTable& table, bool is_client, const Defaults& defaults, Draft& draft) {
  Draft::Operator& own = draft.operators.emplace_back(Draft::Operator{defaults.own, table.place});
  OperatorOptions& options = own.options;
  const bool is_command = is_client || table.has("command");
  if (is_command) options = {.windows = options.windows, .command = {.is_client = is_client}};
  TableKeys keys(table, is_client ? "a client" : is_command ? "an operator with a command" : "an operator");
  Stated name;
  keys.stated("--name", name);
  keys.own().text("--node", "NAME", {}, own.node);
  keys.list("--reads", "NAME", [&](Stated stream) { own.reads.push_back(std::move(stream)); });
  keys.stated("--window", own.window);
  keys.own().count("--engines", {}, options.engines, 1, 1024);
  keys.meeting("--workers", own.workers);
  if (!is_client) keys.stated("--writes", own.writes);
  if (is_command) {
    add_command_keys(keys, options.command);
    add_window_options(keys, options.windows);
  } else {
    keys.own().text("--query", "FILE", {}, options.query.path);
    add_operator_options(keys, options);
  }
  keys.read();
  keys.require(!name.text.empty(), "a name");
  keys.require(is_command ? !options.command.words.empty() : !options.query.path.empty(),
               is_command ? "a command" : "a query or a command");
  keys.require(!is_command || (!own.reads.empty() && !own.window.text.empty()), "the keys `reads` and `window`");
  options.name = name.text;
  options.command.folder = std::filesystem::path(table.place.source).parent_path();
  if (is_client && !options.engines) options.engines = 1;
  if (own.node.empty()) own.node = name.text;
  own.place = name.place;
}

void add_stream(const TomlTable& table, const Defaults& defaults, Draft& draft) {
  Draft::Stream& stream = draft.streams.emplace_back(Draft::Stream{.input = defaults.input});
  OutputOptions output = defaults.output;
  std::string source;
  std::vector<std::string> sinks;
  TableKeys keys(table, "a stream");
  keys.stated("--name", stream.name);
  keys.own().text("--from", "FILE", {}, source);
  keys.list("--to", "FILE", [&](Stated sink) { sinks.push_back(std::move(sink.text)); });
  keys.meeting("--via", stream.via);
  keys.stated("--node", stream.node);
  add_mapping_file_option(keys, stream.input.mapping);
  add_stream_options(keys, stream.input);
  add_output_options(keys, output);
  keys.read();
  keys.require(!stream.name.text.empty(), "a name");
  stream.input.read_from(source);
  for (const std::string& sink : sinks) {
    stream.outputs.emplace_back(output).write_to(sink);
    const bool has_own_format =
        (sinks.size() > 1 || !table.has("format")) && !is_endpoint(sink) && format_for_extension(extension_of(sink));
    if (has_own_format) stream.outputs.back().format.reset();
  }
}

void add_table(const TomlTable& table, const Defaults& defaults, Draft& draft) {
  const std::string& kind = table.name.text;
  const bool is_listed = kind == "operator" || kind == "client" || kind == "stream";
  if (!is_listed && kind != "keys" && kind != "kafka")
    refuse_unknown_key(table.name, "a network", {"operator", "client", "stream", "keys", "kafka"});
  if (is_listed != table.is_in_list)
    throw QueryError(table.place,
                     fmt::format("write {0}[{1}]{2} here", is_listed ? "[" : "", kind, is_listed ? "]" : ""));
  if (kind == "stream") {
    add_stream(table, defaults, draft);
  } else if (is_listed) {
    add_operator(table, kind == "client", defaults, draft);
  }
  for (const TomlEntry& entry : is_listed ? std::span<const TomlEntry>() : table.entries) {
    const Stated& value = only_value(entry);
    if (kind == "kafka") draft.kafka.emplace_back(entry.key.text, value.text);
    try {
      if (kind == "keys") draft.keys[entry.key.text] = read_public_key(path_beside(value.place.source, value.text));
    } catch (const IoError& error) {
      throw IoError(value.place, fmt::format("{}: {}", value.text, error.what()));
    }
  }
}

bool is_properties(const std::string& path) { return extension_of(path) == "properties"; }

}  // namespace

bool is_network_file(const std::string& path) { return extension_of(path) == "toml" || is_properties(path); }

Draft read_network_files(std::span<const std::string> paths, const Defaults& defaults) {
  if (std::ranges::all_of(paths, is_properties)) return read_dscep_files(paths, defaults);
  if (std::ranges::any_of(paths, is_properties))
    throw UsageError("a network's files are all TOML, or all DSCEP's .properties");
  Draft draft;
  for (const std::string& path : paths) {
    for (const TomlTable& table : read_toml_tables(path)) add_table(table, defaults, draft);
  }
  if (draft.operators.empty()) throw QueryError(Place{paths[0]}, "this network has no [[operator]]");
  return draft;
}

}  // namespace millrace
