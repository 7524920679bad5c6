#include "io/transport/transport.hpp"

#include <fmt/format.h>

#include <random>

#include "io/jelly/row_reader.hpp"
#include "io/text/unicode.hpp"

namespace millrace {

bool is_end_message(std::string_view message) { return trimmed(message, " \t\r\n") == end_message; }

std::string_view scope_of_message(std::string_view message) {
  constexpr std::string_view start = "#scope ";
  if (jelly::starts_as_jelly(message)) message = jelly::name_of_stream(message);  // That stands for the line.
  if (message.starts_with("\xEF\xBB\xBF")) message.remove_prefix(3);
  if (!message.starts_with(start)) return {};
  message.remove_prefix(start.size());
  return trimmed(message.substr(0, message.find_first_of("\r\n")), " \t\r\n");
}

void Sender::end() { send(end_message); }

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// Random, because a process that starts again uses its labels again, for other nodes.
std::string new_scope_line() { return fmt::format("#scope {}\n", random_name()); }

}  // namespace millrace
