// A command of the program: it declares its options as plain data, and runs once they have been read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "host/node/log.hpp"

namespace millrace {

struct Option {
  // Throws UsageError. A flag's text is empty.
  using Reader = std::function<void(const std::string& option, const std::string& text)>;

  std::string name;  // Without dashes for an argument that goes by its position.
  std::string kind;  // What the help calls the value. Empty for a flag.
  std::string help;
  std::string heading;
  Reader read;
  bool is_required = false;
  bool is_repeatable = false;
};

// The options under one heading of a command's help. Targets must live as long as the command.
class OptionGroup {
 public:
  template <class Value>
  using Choices = std::vector<std::pair<std::string, Value>>;
  static constexpr std::uint64_t any_count = std::numeric_limits<std::int64_t>::max();

  OptionGroup(std::deque<Option>& options, std::string heading) : options_(options), heading_(std::move(heading)) {}

  Option& value(const std::string& name, const std::string& kind, const std::string& help, Option::Reader read);
  Option& text(const std::string& name, const std::string& kind, const std::string& help, std::string& target);
  Option& size(const std::string& name, const std::string& help, std::uint64_t& target, std::uint64_t most);
  Option& flag(const std::string& name, const std::string& help, bool& target, bool when_given = true);

  // Under any heading of the command. Null if there is none.
  Option* find(const std::string& name);

  template <class Target>
  Option& count(const std::string& name, const std::string& help, Target& target, std::uint64_t least,
                std::uint64_t most = any_count) {
    return counted(name, help, least, most, [&target](std::uint64_t count) { target = count; });
  }

  template <class Value, class Target>
  Option& choice(const std::string& name, const std::string& help, Target& target, const Choices<Value>& choices) {
    std::vector<std::string> words(choices.size());
    std::ranges::transform(choices, words.begin(), &std::pair<std::string, Value>::first);
    return chosen(name, help, words, [&target, choices](std::size_t nth) { target = choices[nth].second; });
  }

 private:
  Option& counted(const std::string& name, const std::string& help, std::uint64_t least, std::uint64_t most,
                  std::function<void(std::uint64_t)> set);
  Option& chosen(const std::string& name, const std::string& help, const std::vector<std::string>& words,
                 std::function<void(std::size_t)> set);

  std::deque<Option>& options_;
  std::string heading_;
};

class Command {
 public:
  Command(std::string name, std::string summary, std::string footer = {})
      : name_(std::move(name)), summary_(std::move(summary)), footer_(std::move(footer)) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  // Throws UsageError if the options do not fit together.
  virtual void run(Log& log) = 0;

  OptionGroup group(std::string heading) { return {options_, std::move(heading)}; }
  // Required, and known by its position. The second form takes one or more.
  void argument(const std::string& name, const std::string& help, std::string& target);
  void argument(const std::string& name, const std::string& help, std::vector<std::string>& target);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] const std::string& footer() const { return footer_; }
  [[nodiscard]] const std::deque<Option>& options() const { return options_; }

 private:
  std::string name_;
  std::string summary_;
  std::string footer_;
  std::deque<Option> options_;
};

}  // namespace millrace
