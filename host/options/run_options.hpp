// The options that `run` and `node` share. The first four groups are also the keys of a network's file.
#pragma once

#include "host/network/draft.hpp"
#include "host/options/command.hpp"

namespace millrace {

void add_window_options(Command& command, SchedulerOptions& windows);
void add_operator_options(Command& command, OperatorOptions& own);
void add_stream_options(Command& command, StreamOptions& stream);
void add_output_options(Command& command, OutputOptions& output);

// For `produce` and `convert` too.
void add_event_end_option(OptionGroup& group, StreamOptions& stream);

struct RunArguments {
  using NamedPlaces = std::vector<std::pair<std::string, std::string>>;

  Defaults defaults;
  NamedPlaces streams;
  NamedPlaces outputs;

  // `name` is what the help calls a stream's name.
  void declare(Command& command, const std::string& name);

  // Without operators, streams and outputs. Throws UsageError if the options do not fit together.
  [[nodiscard]] RunOptions process_options() const;

  // For `run`, once `options` has its operators and streams. Throws UsageError.
  void give_mappings(RunOptions& options) const;

 private:
  RunOptions options_;
  std::string kb_updates_;
};

}  // namespace millrace
