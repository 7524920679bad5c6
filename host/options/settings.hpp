// Options that are given by name and value, as a program or a request gives them, and not on a command line.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/options/command.hpp"

namespace millrace {

// A name is an option's, without its dashes in front. A flag's value is `true` or `false`.
using Settings = std::vector<std::pair<std::string, std::string>>;

// Declare the options that may be set, as for any command, and then apply the settings to their targets.
class SettingsReader final : public Command {
 public:
  SettingsReader() : Command({}, {}) {}
  void run(Log& /*log*/) override {}

  // Throws UsageError. Unless `allowed` is empty, any other name is unknown.
  void apply(const Settings& settings, const std::vector<std::string>& allowed = {}) const;
};

}  // namespace millrace
