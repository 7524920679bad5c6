#include "host/options/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/options/values.hpp"

namespace millrace {

Option& OptionGroup::value(const std::string& name, const std::string& kind, const std::string& help,
                           Option::Reader read) {
  return options_.emplace_back(Option{name, kind, help, heading_, std::move(read)});
}

Option& OptionGroup::text(const std::string& name, const std::string& kind, const std::string& help,
                          std::string& target) {
  return value(name, kind, help, [&target](const std::string& /*option*/, const std::string& text) { target = text; });
}

Option& OptionGroup::size(const std::string& name, const std::string& help, std::uint64_t& target, std::uint64_t most) {
  return value(name, "SIZE", help, [&target, most](const std::string& option, const std::string& text) {
    target = size_value(option, text, most);
  });
}

Option& OptionGroup::flag(const std::string& name, const std::string& help, bool& target, bool when_given) {
  return value(name, "", help, [&target, when_given](const std::string& /*option*/, const std::string& /*text*/) {
    target = when_given;
  });
}

Option* OptionGroup::find(const std::string& name) {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found == options_.end() ? nullptr : &*found;
}

// Numbers are read here, since CLI11 wraps -1 round and takes 010 as octal.
Option& OptionGroup::counted(const std::string& name, const std::string& help, std::uint64_t least, std::uint64_t most,
                             std::function<void(std::uint64_t)> set) {
  return value(name, "N", help,
               [set = std::move(set), least, most](const std::string& option, const std::string& text) {
                 set(count_value(option, text, least, most));
               });
}

Option& OptionGroup::chosen(const std::string& name, const std::string& help, const std::vector<std::string>& words,
                            std::function<void(std::size_t)> set) {
  const std::string kind = fmt::format("{}", fmt::join(words, "|"));
  return value(name, kind, help,
               [set = std::move(set), words, kind](const std::string& option, const std::string& text) {
                 const auto found = std::ranges::find(words, text);
                 if (found == words.end()) throw UsageError(fmt::format("{} takes {}, not \"{}\"", option, kind, text));
                 set(found - words.begin());
               });
}

void Command::argument(const std::string& name, const std::string& help, std::string& target) {
  group("").text(name, "", help, target).is_required = true;
}

void Command::argument(const std::string& name, const std::string& help, std::vector<std::string>& target) {
  Option& option = group("").value(
      name, "", help, [&target](const std::string& /*option*/, const std::string& text) { target.push_back(text); });
  option.is_required = true;
  option.is_repeatable = true;
}

}  // namespace millrace
