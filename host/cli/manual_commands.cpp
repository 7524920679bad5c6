// What man and the shells know of the commands. It is made from their declared options, so it cannot go stale.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "host/cli/command_line.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/process.hpp"

namespace millrace {
namespace manual {
namespace {

using Commands = std::vector<std::unique_ptr<Command>>;
using Words = std::vector<std::string>;

Words split(const std::string& text, char separator) {
  Words words;
  std::istringstream rest(text);
  for (std::string word; std::getline(rest, word, separator);) words.push_back(word);
  return words;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }
Words names_of(const Option& option) { return split(option.name, ','); }

// What a shell can offer as a value. In a kind, words in lower case stand for themselves.
struct Offer {
  Words words;
  bool files = false;

  void add(const Option& option) {
    for (const std::string& word : split(option.kind, '|')) {
      if (std::ranges::none_of(word, [](char byte) { return byte >= 'A' && byte <= 'Z'; })) words.push_back(word);
    }
    for (const char* place : {"FILE", "DIR", "SOURCE", "SINK", "QUERY", "SNAPSHOT"})
      files = files || option.kind.find(place) != std::string::npos;
    files = files || option.kind.empty();
  }

  static Offer of_value(const Option& option) {
    Offer offer;
    offer.add(option);
    return offer;
  }

  static Offer of_arguments(const Command& command) {
    Offer offer;
    for (const Option& option : command.options()) {
      if (is_positional(option)) offer.add(option);
    }
    return offer;
  }
};

// The program itself, or one of its commands.
struct Level {
  std::string name;  // Empty for the program.
  std::vector<Option> options;
  std::vector<std::pair<std::string, std::string>> children;  // The last word of each, and its summary.
  Offer arguments;
};

std::vector<Level> levels_of(const Commands& commands) {
  const Option help{.name = "--help", .help = "Show the help"};
  std::vector<Level> levels{{.options = {help, {.name = "--version", .help = "Show the version"}}}};
  for (const auto& command : commands) {
    const std::string& name = command->name();
    const std::size_t space = name.find(' ');
    const std::string parent = space == std::string::npos ? "" : name.substr(0, space);
    std::ranges::find(levels, parent, &Level::name)->children.emplace_back(name.substr(space + 1), command->summary());
    Level& level = levels.emplace_back(Level{name, {help}, {}, Offer::of_arguments(*command)});
    std::ranges::remove_copy_if(command->options(), std::back_inserter(level.options), is_positional);
  }
  return levels;
}

// For a `case` in bash or zsh.
std::string pattern_of_commands(const Commands& commands) {
  Words names;
  for (const auto& command : commands) names.push_back('"' + command->name() + '"');
  return fmt::format("{}", fmt::join(names, "|"));
}

std::string bash_script(const Commands& commands) {
  std::string cases;
  for (const Level& level : levels_of(commands)) {
    const auto assign = [](const Offer& offer) {
      return fmt::format("words='{}' files={:d}", fmt::join(offer.words, " "), offer.files);
    };
    Words names;
    std::string values;
    for (const Option& option : level.options) {
      std::ranges::copy(names_of(option), std::back_inserter(names));
      if (option.kind.empty()) continue;
      values += fmt::format("        {}) {} ;;\n", fmt::join(names_of(option), "|"), assign(Offer::of_value(option)));
    }
    Offer rest = level.arguments;
    for (const auto& child : level.children) rest.words.push_back(child.first);
    cases += fmt::format("    '{}')\n      options='{}'\n      case $3 in\n{}        *) {} ;;\n      esac ;;\n",
                         level.name, fmt::join(names, " "), values, assign(rest));
  }
  return fmt::format(R"sh(# shellcheck shell=bash
_millrace() {{
  local command='' word options words files
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    word=${{command:+$command }}$word
    case $word in {}) command=$word ;; esac
  done
  case $command in
{}  esac
  if [[ $2 == -* ]]; then words=$options files=0; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
  if ((files)); then compopt -o default 2>/dev/null || true; fi
}}
complete -F _millrace millrace
)sh",
                     pattern_of_commands(commands), cases);
}

std::string zsh_action(const Offer& offer) {
  return offer.files ? "_files" : offer.words.empty() ? " " : fmt::format("({})", fmt::join(offer.words, " "));
}

// Inside double quotes.
std::string zsh_word(std::string_view text) { return '"' + with_backslashes(text, "\\\"$`") + '"'; }

std::string zsh_script(const Commands& commands) {
  std::string cases;
  for (const Level& level : levels_of(commands)) {
    Words specs;
    for (const Option& option : level.options) {
      const std::string value = option.kind.empty() ? ""
                                                    : fmt::format(":{}:{}", with_backslashes(option.kind, ":"),
                                                                  zsh_action(Offer::of_value(option)));
      for (const std::string& name : names_of(option)) {
        specs.push_back(zsh_word(fmt::format("{}{}[{}]{}", option.is_repeatable ? "*" : "", name,
                                             with_backslashes(option.help, "\\[]"), value)));
      }
    }
    Words children;
    for (const auto& [word, summary] : level.children) children.push_back(word + "\\:" + zsh_word(summary));
    specs.push_back(zsh_word(children.empty() ? "*:argument:" + zsh_action(level.arguments)
                                              : fmt::format("1:command:(({}))", fmt::join(children, " "))));
    cases += fmt::format("  '{}') _arguments \\\n    {} ;;\n", level.name, fmt::join(specs, " \\\n    "));
  }
  return fmt::format(R"sh(#compdef millrace
local command=''
while ((CURRENT > 2)); do
  case "${{command:+$command }}$words[2]" in
    {}) command="${{command:+$command }}$words[2]" ;;
    *) break ;;
  esac
  shift words
  ((CURRENT--))
done
case $command in
{}esac
)sh",
                     pattern_of_commands(commands), cases);
}

std::string fish_script(const Commands& commands) {
  const auto quote = [](std::string_view text) { return '\'' + with_backslashes(text, "\\'") + '\''; };
  const auto offer = [](const Offer& own) {
    return (own.files ? " -F" : " -f") + (own.words.empty() ? "" : fmt::format(" -a '{}'", fmt::join(own.words, " ")));
  };
  Words names;
  for (const auto& command : commands) names.push_back(quote(command->name()));
  std::string script = fmt::format(R"sh(function __millrace_is_at
    set -l words
    for word in (commandline -opc)[2..]
        contains -- (string join -- ' ' $words $word) {}; and set -a words $word
    end
    test "$words" = "$argv"
end
)sh",
                                   fmt::join(names, " "));
  for (const Level& level : levels_of(commands)) {
    const std::string start = fmt::format("complete -c millrace -n '__millrace_is_at {}'", level.name);
    script += start + offer(level.arguments) + '\n';
    for (const auto& [word, summary] : level.children)
      script += fmt::format("{} -a {} -d {}\n", start, word, quote(summary));
    for (const Option& option : level.options) {
      script += start;
      for (const std::string& name : names_of(option))
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option.kind.empty()) script += " -r" + offer(Offer::of_value(option));
      script += fmt::format(" -d {}\n", quote(option.help));
    }
  }
  return script;
}

// `\&` keeps a line that starts with a dot from being a request.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char byte : text) {
    switch (byte) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '|': escaped += "|\\:"; break;
      case '\n': escaped += "\n\\&"; break;
      default: escaped += byte;
    }
  }
  return escaped;
}

std::string man_section(const Command& command) {
  std::string usage = "millrace " + command.name();
  Words headings;
  for (const Option& option : command.options()) {
    if (is_positional(option)) usage += ' ' + option.name + (option.is_repeatable ? "..." : "");
    if (std::ranges::count(headings, option.heading) == 0) headings.push_back(option.heading);
  }
  std::string text = fmt::format(".SS \"{}\"\n{}.\n", roff(usage), roff(command.summary()));
  for (const std::string& heading : headings) {
    if (!heading.empty()) text += fmt::format(".PP\n{}:\n", roff(heading));
    for (const Option& option : command.options()) {
      if (option.heading != heading) continue;
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(names_of(option), ", "))),
                          roff(option.kind), roff(option.help));
    }
  }
  if (!command.footer().empty()) text += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command.footer()));
  return text;
}

std::string man_page(const Commands& commands) {
  std::string sections;
  for (const auto& command : commands) sections += man_section(*command);
  return fmt::format(R"roff(.TH MILLRACE 1 "" "Millrace {}" "User Commands"
.nh
.ad l
.SH NAME
millrace \- continuous SPARQL queries over RDF streams
.SH SYNOPSIS
.B millrace
.I COMMAND
.RI [ ARGUMENT ...]
.RI [ OPTION ...]
.SH DESCRIPTION
{}
Results go to standard output, and everything else to standard error.
.SH COMMANDS
{}.SH EXIT STATUS
0 for success, 1 for bad data, a bad query or a failure, and 2 for bad usage.
.SH SEE ALSO
The manual and the examples, in
.I share/doc/millrace
under the prefix at which Millrace is installed.
)roff",
                     MILLRACE_VERSION, roff(program_summary), sections);
}

class ManualCommand final : public Command {
 public:
  ManualCommand() : Command("manual", "Write the man page", "Example:\n  millrace manual | man -l -") {}

  void run(Log& /*log*/) override { print_text(man_page(all_commands())); }
};

class CompletionsCommand final : public Command {
 public:
  CompletionsCommand()
      : Command("completions", "Write a shell's completion script", "Example:\n  source <(millrace completions bash)") {
    const OptionGroup::Choices<Script> shells{{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};
    group("").choice<Script>("SHELL", "The shell that is to read it", script_, shells).is_required = true;
  }

  void run(Log& /*log*/) override { print_text(script_(all_commands())); }

 private:
  using Script = std::string (*)(const Commands&);
  Script script_ = nullptr;
};

}  // namespace
}  // namespace manual

std::unique_ptr<Command> make_manual_command() { return std::make_unique<manual::ManualCommand>(); }
std::unique_ptr<Command> make_completions_command() { return std::make_unique<manual::CompletionsCommand>(); }

}  // namespace millrace
