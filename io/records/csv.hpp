// Rows and cells, as RFC 4180 has them and as spreadsheets and people write them: with any separator and any line end,
// with spaces around a cell, and with a quote inside a cell that does not start with one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::records {

inline constexpr char no_separator = '\n';  // Of a table with one column, whose values need no quotes.

struct Cell {
  std::string_view written;  // With its quotes, and without the spaces around it.

  [[nodiscard]] bool is_quoted() const { return written.starts_with('"'); }
  [[nodiscard]] bool is_empty() const { return written.empty() || written == "\"\""; }

  // It may lie in `room`. A line ends with a line feed, however it did.
  [[nodiscard]] std::string_view text(std::string& room) const;
};

struct RowFlaw {
  std::string_view where;
  const char* message;
  const char* help;
};

// The size of the first row, without its line end; nothing if more text must come first, which it cannot with `is_all`.
// A row whose quotes are broken is only its first line, so that it takes no good one with it.
std::optional<std::size_t> size_of_row(std::string_view text, char separator, bool is_all);

// 0, 1 or 2: that of the line end which starts `text`.
inline std::size_t size_of_line_end(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

std::optional<RowFlaw> split_row(std::string_view row, char separator, std::vector<Cell>& cells);

// From Excel's line `sep=;`.
std::optional<char> stated_separator(std::string_view line);

}  // namespace millrace::records
