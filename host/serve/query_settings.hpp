// From what a client has sent to a query that can run. Nothing that it says can name a file or raise a limit.
#pragma once

#include "host/node/log.hpp"
#include "host/serve/definitions.hpp"
#include "host/serve/options.hpp"

namespace millrace::serve {

std::vector<std::string> query_setting_names();
Settings with_defaults(Settings settings, const RegistryOptions& options);

// With one operator, whose query is yet to be read. Throws UsageError.
RunOptions options_for(const QueryDefinition& definition, const RegistryOptions& options);

// The same, with the query.
RunOptions read_definition(const QueryDefinition& definition, const RegistryOptions& options, Log& log);

// With its parameters open.
algebra::Query read_as_template(const QueryDefinition& definition, const RegistryOptions& options);

// Keeps what it is told, as lines.
class NoteTaker : public Log {
 public:
  void warn(const Error& warning) override;
  void note(const std::string& news) override { notes.push_back(news); }
  void show(const std::string& /*lines*/) override {}
  void progress(const Progress& /*progress*/) override {}
  void end_progress() override {}

  std::vector<std::string> notes;
};

// Keeps the last few that differ.
void keep_note(std::deque<std::string>& notes, const std::string& note);

// On one line, with its place and help.
std::string summary_of(const Error& error);

// Where a message names an option that is a setting, a client is told of the setting.
std::string with_settings_named(std::string text);

}  // namespace millrace::serve
