// A record is a row of a table or an object of JSON. A field is a value in it that a mapping reads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/records/options.hpp"
#include "kernels/error.hpp"

namespace millrace::records {

struct Field {
  // What its text is cast to. It is then respelled as XML Schema has it.
  enum class Kind : std::uint8_t { text, floating, decimal, integer, boolean, date, date_time };

  std::string name;
  Kind kind = Kind::text;
  bool is_strict = false;    // Text that is not of its kind is a fault, and is not passed on as it is.
  bool is_required = false;  // A table must have its column.
  bool is_time = false;
};

// What settles the values that could be read in two ways.
struct Habits {
  DateOrder date_order = DateOrder::unknown;
  DecimalMark decimal_mark = DecimalMark::unknown;
  bool doubts_point = false;  // Semicolons and tabs are what spreadsheets write where 1.234 is a whole number.
};

inline constexpr std::size_t no_such_column = ~std::size_t{0};

// What the start of a text says of all its records.
struct Layout {
  bool is_json = false;
  char separator = ',';
  std::string header;
  std::size_t width = 0;             // Without the unnamed columns at the end.
  std::vector<std::size_t> columns;  // By field.
  Habits habits;
};

struct Record {
  std::string_view text;  // Without the end of its last line.
  const Layout* layout = nullptr;
  std::uint64_t number = 0;  // From 1, in its file or message.
  std::uint64_t line = 0;
  std::uint64_t indent = 0;   // Code points before it on its line.
  std::uint64_t message = 0;  // Its number; 0 in a file.
  std::string_view topic;     // That message's, if it came by MQTT.

  // `part` lies in the text.
  [[nodiscard]] Place place_of(std::string_view part) const;
};

// The name of the variable for a column or a key: one `_` for each run of characters that a variable cannot have,
// except at the ends.
void append_name(std::string& out, std::string_view text);
std::string name_for(std::string_view text);

std::uint64_t count_line_ends(std::string_view text);
std::uint64_t count_code_points(std::string_view text);

// In quotes, and cut short if it is long.
std::string cited(std::string_view value);

}  // namespace millrace::records
