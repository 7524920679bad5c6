#include "io/records/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

#include "io/records/csv.hpp"
#include "io/records/numbers.hpp"
#include "io/records/values.hpp"
#include "io/text/unicode.hpp"

namespace millrace::records {
namespace {

constexpr std::size_t most_title_rows = 100;
constexpr std::size_t most_names_shown = 40;

// One way to read a row as the header.
struct Heading {
  std::string_view row;
  char separator = no_separator;
  std::vector<std::string> names;  // Without empty ones at the end.
  std::vector<std::size_t> columns;
  std::size_t found = 0;
  std::size_t missing = 0;  // Of the required fields.

  [[nodiscard]] bool fits() const { return missing == 0 && (found > 0 || columns.empty()); }
  [[nodiscard]] bool beats(const Heading& other) const {
    return std::pair(found, names.size()) > std::pair(other.found, other.names.size());
  }
};

class HeaderSearch {
 public:
  HeaderSearch(std::string_view text, bool is_all, std::span<const Field> fields, const Options& options)
      : text_(text),
        is_all_(is_all),
        fields_(fields),
        options_(options),
        separators_(options.separator.empty() ? ",;\t|" : options.separator) {}

  std::optional<Header> run() {
    std::optional<Heading> closest;
    std::size_t titles = 0;
    for (std::size_t at = 0; at < text_.size() && titles < most_title_rows;) {
      const std::optional<Heading> heading = best_heading(text_.substr(at));
      if (!heading) return std::nullopt;
      const std::size_t begin = at;
      at += heading->row.size();
      if (const std::optional<char> stated = stated_separator(heading->row)) {
        if (options_.separator.empty()) separators_ = *stated;
      } else if (heading->row.find_first_not_of(separators_ + " \"") != std::string_view::npos) {
        if (heading->fits()) return Header{layout_of(*heading), at};
        if (!options_.columns.empty()) return Header{layout_of(given_heading(heading->row)), begin};
        if (heading->found > 1 && heading->found >= heading->missing) refuse(*heading);
        if (!closest || heading->found > closest->found || (closest->names.size() < 2 && heading->beats(*closest)))
          closest = heading;
        ++titles;
      }
      at += size_of_line_end(text_.substr(at));
    }
    if (closest && (is_all_ || titles == most_title_rows)) refuse(*closest);
    return std::nullopt;
  }

 private:
  std::optional<Heading> best_heading(std::string_view rest) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    std::optional<Heading> best;
    for (const char separator : separators_ + no_separator) {
      const bool may_matter = separator == no_separator ? !best || best->names.size() < 2
                                                        : line.find(separator) != std::string_view::npos ||
                                                              line.find('"') != std::string_view::npos;
      if (!may_matter) continue;
      const std::optional<std::size_t> size = size_of_row(rest, separator, is_all_);
      if (!size) return std::nullopt;
      Heading heading = heading_of(rest.substr(0, *size), separator);
      if (cells_.size() == 1 && separators_.size() > 1) heading.separator = no_separator;
      if (!best || heading.beats(*best)) best = std::move(heading);
    }
    return best;
  }

  Heading heading_of(std::string_view row, char separator) {
    Heading heading{row, separator};
    if (split_row(row, separator, cells_)) cells_.clear();
    std::string unquoted;
    std::string decoded;
    for (const Cell& cell : cells_) {
      const std::string_view text = cell.text(unquoted);
      heading.names.push_back(name_for(as_utf8(text, options_.encoding, decoded).value_or(text)));
    }
    while (!heading.names.empty() && cells_[heading.names.size() - 1].is_empty()) heading.names.pop_back();
    for (const Field& field : fields_) {
      auto name = std::ranges::find(heading.names, field.name);
      if (name == heading.names.end()) {
        name = std::ranges::find_if(heading.names,
                                    [&](const std::string& own) { return equal_ignoring_ascii_case(own, field.name); });
      }
      const bool is_there = name != heading.names.end();
      heading.columns.push_back(is_there ? name - heading.names.begin() : no_such_column);
      heading.found += is_there ? 1 : 0;
      heading.missing += !is_there && field.is_required ? 1 : 0;
    }
    return heading;
  }

  // From --columns, with the separator that gives the first row as many cells.
  Heading given_heading(std::string_view first_row) {
    Heading heading = heading_of(options_.columns, ',');
    const std::size_t width = cells_.size();
    heading.names.resize(width);
    heading.row = {};
    if (!heading.fits()) refuse(heading);
    heading.separator = width == 1 && separators_.size() > 1 ? no_separator : separators_[0];
    for (const char separator : separators_) {
      if (width == 1 || split_row(first_row, separator, cells_) || cells_.size() < width) continue;
      if (!std::ranges::all_of(std::span(cells_).subspan(width), &Cell::is_empty)) continue;
      heading.separator = separator;
      break;
    }
    return heading;
  }

  [[nodiscard]] Layout layout_of(const Heading& heading) const {
    for (const std::size_t column : heading.columns) {
      if (column == no_such_column || std::ranges::count(heading.names, heading.names[column]) == 1) continue;
      throw SyntaxError(place_of(heading), fmt::format("two columns have the name {}", cited(heading.names[column])));
    }
    return {
        .separator = heading.separator,
        .header = std::string(heading.row),
        .width = heading.names.size(),
        .columns = heading.columns,
        .habits = {options_.date_order, options_.decimal_mark, heading.separator == ';' || heading.separator == '\t'}};
  }

  [[nodiscard]] Place place_of(const Heading& heading) const {
    return Record{.text = text_, .line = 1}.place_of(heading.row.empty() ? text_.substr(0, 0) : heading.row);
  }

  [[noreturn]] void refuse(const Heading& heading) const {
    std::vector<std::string> missing;
    bool lacks_time = false;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (heading.columns[field] != no_such_column || (!fields_[field].is_required && heading.missing > 0)) continue;
      missing.push_back('?' + fields_[field].name);
      lacks_time = lacks_time || fields_[field].is_time;
    }
    std::string help =
        fmt::format("the columns are {:.2000}",
                    fmt::to_string(fmt::join(
                        std::span(heading.names).first(std::min(heading.names.size(), most_names_shown)), ", ")));
    if (lacks_time) help += "; --time-field says which has the time, and --arrival-time needs none";
    if (heading.found == 0 && heading.names.size() < 2) help += "; --separator says what parts them";
    if (heading.found == 0 && options_.columns.empty()) help += "; --columns names those of a table with no header";
    if (options_.encoding.empty() && find_invalid_utf8(heading.row) != std::string_view::npos)
      help += "; this is not UTF-8, so give its encoding, such as --encoding windows-1252";
    throw SyntaxError(place_of(heading),
                      fmt::format("{} no column for {}", heading.row.empty() ? "--columns names" : "this header has",
                                  fmt::join(missing, ", ")),
                      help);
  }

  std::string_view text_;
  bool is_all_;
  std::span<const Field> fields_;
  const Options& options_;
  std::string separators_;
  std::vector<Cell> cells_;
};

}  // namespace

std::optional<Header> find_header(std::string_view text, bool is_all, std::span<const Field> fields,
                                  const Options& options) {
  return HeaderSearch(text, is_all, fields, options).run();
}

void learn_habits(std::span<const Record> rows, std::span<const Field> fields, Habits& habits) {
  DateOrders orders = DateOrders().set();
  std::set<DecimalMark> marks{DecimalMark::unknown};
  std::vector<Cell> cells;
  std::string room;
  for (const Record& row : rows) {
    if (split_row(row.text, row.layout->separator, cells)) continue;
    for (std::size_t number = 0; number < fields.size(); ++number) {
      const Field& field = fields[number];
      const std::size_t column = row.layout->columns[number];
      if (column >= cells.size() || (field.kind == Field::Kind::text && !field.is_time)) continue;
      const std::string_view text = cells[column].text(room);
      orders &= orders_allowed_by(text);
      marks.insert(mark_shown_by(text));
    }
  }
  if (habits.decimal_mark == DecimalMark::unknown && marks.size() == 2) habits.decimal_mark = *marks.rbegin();
  if (habits.date_order != DateOrder::unknown || orders.count() != 1) return;
  habits.date_order = static_cast<DateOrder>(std::countr_zero(orders.to_ulong()));
}

}  // namespace millrace::records
