#include "host/instances/instance_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "io/records/csv.hpp"
#include "io/records/record.hpp"

namespace millrace {
namespace {

// With one column there is no separator, so its values need no quotes.
char separator_in(std::string_view text) {
  const std::size_t start = std::min(text.find_first_not_of("\r\n"), text.size());
  const std::size_t mark = text.find_first_of(",;\t\r\n", start);
  return mark == std::string_view::npos || text[mark] == '\r' ? records::no_separator : text[mark];
}

class RowReader {
 public:
  RowReader(std::string_view text, const InstanceTable& table) : rest_(text), table_(table) {
    const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
    const std::optional<char> stated = records::stated_separator(first_line);
    separator_ = stated.value_or(separator_in(text));
    if (stated) rest_.remove_prefix(first_line.size());
  }

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  InstanceTable::Row row() {
    const records::Record record{.text = rest_.substr(0, records::size_of_row(rest_, separator_, true).value_or(0)),
                                 .line = line_};
    rest_.remove_prefix(record.text.size());
    rest_.remove_prefix(records::size_of_line_end(rest_));
    if (const std::optional<records::RowFlaw> flaw = records::split_row(record.text, separator_, written_)) {
      Place place = record.place_of(flaw->where);
      place.source = table_.source;
      throw SyntaxError(std::move(place), flaw->message, flaw->help);
    }
    InstanceTable::Row cells;
    std::uint64_t column = 1;
    auto pass = [&, from = record.text.data()](const char* to) mutable {
      const std::string_view passed(std::exchange(from, to), to);
      const std::size_t last_line = passed.find_last_of("\r\n") + 1;
      line_ += records::count_line_ends(passed);
      column = (last_line == 0 ? column : 1) + records::count_code_points(passed.substr(last_line));
    };
    for (const records::Cell& cell : written_) {
      pass(cell.written.data());
      InstanceTable::Cell& read = cells.emplace_back(InstanceTable::Cell{.line = line_, .column = column});
      if (!cell.written.empty()) read.text = cell.text(room_);
    }
    pass(record.text.end());
    ++line_;
    return cells;
  }

 private:
  std::string_view rest_;
  const InstanceTable& table_;
  char separator_;
  std::uint64_t line_ = 1;
  std::vector<records::Cell> written_;
  std::string room_;
};

bool is_blank(const InstanceTable::Row& row) {
  return std::ranges::none_of(row, [](const InstanceTable::Cell& cell) { return cell.text.has_value(); });
}

void settle_header(InstanceTable& table) {
  while (!table.header.back().text) table.header.pop_back();
  std::set<std::string> names;
  for (InstanceTable::Cell& cell : table.header) {
    if (!cell.text) throw SyntaxError(table.place_of(cell), "this column has no name");
    if (cell.text->starts_with('?')) cell.text->erase(0, 1);
    if (!names.insert(*cell.text).second)
      throw SyntaxError(table.place_of(cell), fmt::format("there are two columns \"{}\"", printable(*cell.text)));
  }
}

}  // namespace

InstanceTable parse_instance_table(std::string_view text, std::string source) {
  InstanceTable table{std::move(source)};
  for (RowReader reader(text, table); !reader.is_done();) {
    InstanceTable::Row row = reader.row();
    if (row.size() == 1 && !row[0].text) continue;
    if (table.header.empty()) {
      if (is_blank(row)) continue;
      table.header = std::move(row);
      settle_header(table);
      continue;
    }
    while (row.size() > table.header.size() && !row.back().text) row.pop_back();
    if (row.size() != table.header.size())
      throw SyntaxError(
          table.place_of(row[0]),
          fmt::format("this row needs one cell for each column: {}, not {}", table.header.size(), row.size()),
          "a value that holds the separator goes in quotes");
    table.rows.push_back(std::move(row));
  }
  while (!table.rows.empty() && is_blank(table.rows.back())) table.rows.pop_back();
  if (table.rows.empty())
    throw SyntaxError(Place{table.source}, "this table has no instances",
                      "its first line names parameters, and each other line gives their values");
  return table;
}

}  // namespace millrace
