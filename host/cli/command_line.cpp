// The only file that includes CLI11, which is slow to compile.
#include "host/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

namespace millrace {
namespace {

void declare(const Option& option, CLI::App& command) {
  const bool has_name = option.name.starts_with('-');
  if (has_name && option.kind.empty()) {
    command.add_flag_callback(
               option.name, [&option] { option.read(option.name, ""); }, option.help)
        ->group(option.heading);
    return;
  }
  const auto read_each = [&option](const CLI::results_t& texts) {
    for (const std::string& text : texts) option.read(option.name, text);
    return true;
  };
  CLI::Option& declared = *command.add_option(option.name, read_each, option.help);
  declared.type_name(option.kind)->required(option.is_required);
  if (has_name) declared.group(option.heading);
  if (option.is_repeatable) declared.take_all();
  if (option.is_repeatable && !has_name) declared.expected(1, -1)->allow_extra_args();
}

std::string names_of(const std::vector<std::unique_ptr<Command>>& commands) {
  std::string names;
  for (const auto& command : commands) {
    if (command->name().find(' ') != std::string::npos) continue;
    names += (names.empty() ? "" : command == commands.back() ? " or " : ", ") + command->name();
  }
  return names;
}

// "kb build" goes under "kb".
CLI::App& add_command(const Command& command, CLI::App& app) {
  const std::size_t space = command.name().find(' ');
  if (space == std::string::npos) return *app.add_subcommand(command.name(), command.summary());
  return *app.get_subcommand(command.name().substr(0, space))
              ->add_subcommand(command.name().substr(space + 1), command.summary());
}

// CLI11 compares each option with all the others, so declaring those of every command would take milliseconds.
bool is_mentioned(const Command& command, std::span<const char* const> arguments) {
  const std::string last_word = command.name().substr(command.name().find(' ') + 1);
  return std::ranges::find(arguments, last_word) != arguments.end();
}

// The words of the command that was given, each followed by a space.
std::string words_given(const CLI::App& app) {
  const std::vector<CLI::App*> given = app.get_subcommands();
  return given.empty() ? "" : given.front()->get_name() + ' ' + words_given(*given.front());
}

}  // namespace

std::variant<Command*, std::string> parse_command_line(const std::vector<std::unique_ptr<Command>>& commands, int count,
                                                       const char* const* arguments) {
  CLI::App app(program_summary, "millrace");
  app.set_version_flag("--version", "millrace " MILLRACE_VERSION);
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  app.footer("`millrace COMMAND --help` describes a command.");
  for (const auto& command : commands) {
    CLI::App& declared = add_command(*command, app);
    if (!command->footer().empty()) declared.footer(command->footer());
    if (!is_mentioned(*command, {arguments, static_cast<std::size_t>(count)})) continue;
    for (const Option& option : command->options()) declare(option, declared);
  }

  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForVersion& version) {
    return std::string(version.what()) + '\n';
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), fmt::format("see `millrace {}--help`", words_given(app)));
  }
  for (const auto& command : commands)
    if (command->name() + ' ' == words_given(app)) return command.get();
  throw UsageError("a command is needed: " + names_of(commands), "see `millrace --help`");
}

}  // namespace millrace
