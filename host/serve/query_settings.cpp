#include "host/serve/query_settings.hpp"

#include "host/node/operator.hpp"
#include "host/node/query_file.hpp"
#include "host/options/run_options.hpp"
#include "host/options/values.hpp"
#include "host/serve/stream.hpp"

namespace millrace::serve {

std::vector<std::string> query_setting_names() {
  return {"lateness",      "idle",     "origin",      "window-closed", "report-empty", "entail",
          "stream-schema", "event-id", "incremental", "memory",        "param"};
}

Settings with_defaults(Settings settings, const RegistryOptions& options) {
  for (const auto& usual : options.default_settings) {
    if (std::ranges::count(settings, usual.first, &Settings::value_type::first) == 0) settings.push_back(usual);
  }
  return settings;
}

RunOptions options_for(const QueryDefinition& definition, const RegistryOptions& options) {
  if (definition.text.empty()) throw UsageError("the body is empty", "it must be the text of the query");
  RunOptions run{.resources = options.resources, .operators = {{options.defaults}}};
  OperatorOptions& own = run.operators[0].options;
  own.windows = {};
  own.incremental = Incremental::automatic;
  own.query.entailment = Entailment::none;
  own.query.stream_schema = false;
  SettingsReader reader;
  add_operator_options(reader, own);
  OptionGroup more = reader.group({});
  more.size("--memory", {}, run.resources.memory_bytes, std::uint64_t{1} << 50U);
  more.value("--idle", "DURATION", {},
             [&](const std::string& name, const std::string& text) { run.idle = duration_value(name, text); });
  reader.apply(definition.settings, query_setting_names());
  run.resources.memory_bytes = std::min(run.resources.memory_bytes, options.resources.memory_bytes);
  own.query.path = definition.name;
  own.query.text = definition.text;
  own.query.is_confined = true;
  if (!definition.instances.empty()) own.query.instances = {"the table"};
  own.query.instances_text = definition.instances;
  return run;
}

RunOptions read_definition(const QueryDefinition& definition, const RegistryOptions& options, Log& log) {
  RunOptions run = options_for(definition, options);
  Operator& own = run.operators[0];
  own.query = read_operator_query(own.options, run.resources.limits, log);
  if (own.query.windows.empty())
    throw QueryError("this query reads no stream", "give it FROM STREAM or FROM NAMED WINDOW, or send it to /sparql");
  complete(own);
  return run;
}

algebra::Query read_as_template(const QueryDefinition& definition, const RegistryOptions& options) {
  NoteTaker unheard;
  return read_template(options_for(definition, options).operators[0].options.query, options.resources.limits, unheard);
}

void NoteTaker::warn(const Error& warning) { note(summary_of(warning)); }

void keep_note(std::deque<std::string>& notes, const std::string& note) {
  constexpr std::size_t most_notes = 10;
  std::erase(notes, note);
  notes.push_back(note);
  if (notes.size() > most_notes) notes.pop_front();
}

std::string with_settings_named(std::string text) {
  if (text.find("--") == std::string::npos) return text;
  std::vector<std::string> names = stream_setting_names(true);
  std::ranges::move(query_setting_names(), std::back_inserter(names));
  for (const std::string& name : names) {
    for (std::size_t at = 0; (at = text.find("--" + name, at)) != std::string::npos;)
      text.replace(at, 2, "the setting ");
  }
  return text;
}

std::string summary_of(const Error& error) {
  std::string text = error.what();
  if (error.place().line > 0) text.insert(0, to_string(error.place()) + ": ");
  return error.help().empty() ? text : text + "; " + with_settings_named(error.help());
}

}  // namespace millrace::serve
