// The program's commands. Each has a file of its own, and a place in all_commands().
#pragma once

#include <memory>
#include <vector>

#include "host/options/command.hpp"

namespace millrace {

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_node_command();
std::unique_ptr<Command> make_serve_command();
std::unique_ptr<Command> make_query_command();
std::unique_ptr<Command> make_produce_command();
std::unique_ptr<Command> make_consume_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_translate_command();
std::unique_ptr<Command> make_convert_command();
std::unique_ptr<Command> make_kb_command();
std::unique_ptr<Command> make_kb_build_command();
std::unique_ptr<Command> make_kb_check_command();
std::unique_ptr<Command> make_generate_command();
std::unique_ptr<Command> make_keygen_command();
std::unique_ptr<Command> make_manual_command();
std::unique_ptr<Command> make_completions_command();
std::unique_ptr<Command> make_doctor_command();

// In the order of the help. One with a name of two words comes after the one that has the first.
inline std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_run_command());
  commands.push_back(make_node_command());
  commands.push_back(make_serve_command());
  commands.push_back(make_query_command());
  commands.push_back(make_produce_command());
  commands.push_back(make_consume_command());
  commands.push_back(make_explain_command());
  commands.push_back(make_translate_command());
  commands.push_back(make_convert_command());
  commands.push_back(make_kb_command());
  commands.push_back(make_kb_build_command());
  commands.push_back(make_kb_check_command());
  commands.push_back(make_generate_command());
  commands.push_back(make_keygen_command());
  commands.push_back(make_manual_command());
  commands.push_back(make_completions_command());
  commands.push_back(make_doctor_command());
  return commands;
}

}  // namespace millrace
