#include "io/records/csv.hpp"

#include <algorithm>

namespace millrace::records {
namespace {

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
bool is_padding(char byte, char separator) { return (byte == ' ' || byte == '\t') && byte != separator; }

std::size_t after_padding(std::string_view text, std::size_t at, char separator) {
  while (at < text.size() && is_padding(text[at], separator)) ++at;
  return at;
}

// `at` is that of the opening one. Gives npos if there is none.
std::size_t find_closing_quote(std::string_view text, std::size_t at) {
  at = text.find('"', at + 1);
  while (at != std::string_view::npos && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  return at;
}

std::optional<std::size_t> size_of_line(std::string_view text, bool is_all) {
  const auto size = static_cast<std::size_t>(std::ranges::find_if(text, is_line_end) - text.begin());
  return size < text.size() || is_all ? std::optional(size) : std::nullopt;
}

}  // namespace

std::string_view Cell::text(std::string& room) const {
  if (!is_quoted()) return written;
  const std::string_view inside = written.substr(1, written.size() - 2);
  if (std::ranges::none_of(inside, [](char byte) { return byte == '"' || byte == '\r'; })) return inside;
  room.clear();
  for (std::size_t at = 0; at < inside.size(); ++at) {
    room += inside[at] == '\r' ? '\n' : inside[at];
    if (inside[at] == '"' || inside.substr(at, 2) == "\r\n") ++at;
  }
  return room;
}

std::optional<std::size_t> size_of_row(std::string_view text, char separator, bool is_all) {
  const std::optional<std::size_t> first_line = size_of_line(text, is_all);
  if (!first_line || text.substr(0, *first_line).find('"') == std::string_view::npos) return first_line;
  for (std::size_t at = 0;; ++at) {
    const auto ends_cell = [&] { return at == text.size() || text[at] == separator || is_line_end(text[at]); };
    at = after_padding(text, at, separator);
    if (text.substr(at, 1) == "\"") {
      at = find_closing_quote(text, at);
      if (at == std::string_view::npos) return is_all ? first_line : std::nullopt;
      at = after_padding(text, at + 1, separator);
      if (!ends_cell()) return first_line;
    }
    while (!ends_cell()) ++at;
    if (at == text.size() && !is_all) return std::nullopt;
    if (at == text.size() || is_line_end(text[at])) return at;
  }
}

std::optional<RowFlaw> split_row(std::string_view row, char separator, std::vector<Cell>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= row.size(); ++at) {
    const std::size_t begin = at = after_padding(row, at, separator);
    std::size_t end = 0;
    if (at < row.size() && row[at] == '"') {
      end = find_closing_quote(row, at) + 1;
      if (end == 0) return RowFlaw{row.substr(at, 1), "this quote is never closed", ""};
      at = after_padding(row, end, separator);
      if (at < row.size() && row[at] != separator) {
        return RowFlaw{row.substr(at, 1), "this cell goes on after its closing quote",
                       R"(put all of it in quotes, and double those inside: """chat""@fr")"};
      }
    } else {
      while (at < row.size() && row[at] != separator) ++at;
      end = at;
      while (end > begin && is_padding(row[end - 1], separator)) --end;
    }
    cells.push_back({row.substr(begin, end - begin)});
  }
  return std::nullopt;
}

std::optional<char> stated_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP=")) || line[4] == '"') return std::nullopt;
  const std::string others{line[4], '"', ' '};
  return line.find_first_not_of(others, 5) == std::string_view::npos ? std::optional(line[4]) : std::nullopt;
}

}  // namespace millrace::records
