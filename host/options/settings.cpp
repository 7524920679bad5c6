#include "host/options/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace millrace {

void SettingsReader::apply(const Settings& settings, const std::vector<std::string>& allowed) const {
  std::set<std::string> seen;
  for (const auto& [name, value] : settings) {
    const auto option = std::ranges::find(options(), "--" + name, &Option::name);
    if (option == options().end() || (!allowed.empty() && std::ranges::count(allowed, name) == 0)) {
      throw UsageError(fmt::format("there is no setting \"{}\"", name),
                       allowed.empty() ? "" : fmt::format("there are {}", fmt::join(allowed, ", ")));
    }
    if (!seen.insert(name).second && !option->is_repeatable) throw UsageError(name + " is given twice");
    const bool is_flag = option->kind.empty();
    if (is_flag && value != "true" && value != "false")
      throw UsageError(fmt::format("{} takes true or false, not \"{}\"", name, value));
    if (!is_flag || value == "true") option->read(name, is_flag ? "" : value);
  }
}

}  // namespace millrace
