// What a text of records may leave open. Each member is empty or `unknown` unless the user has settled it.
#pragma once

#include <cstdint>
#include <string>

namespace millrace::records {

enum class DateOrder : std::uint8_t { unknown, dmy, mdy, ymd };
enum class DecimalMark : std::uint8_t { unknown, point, comma };

struct Options {
  std::string separator;  // One byte.
  std::string columns;    // Their names with commas between, for a table that has no header.
  std::string encoding;   // Of text that is not UTF-8.
  std::string time_zone;  // Of times that state none.
  DateOrder date_order = DateOrder::unknown;
  DecimalMark decimal_mark = DecimalMark::unknown;

  bool operator==(const Options&) const = default;
};

}  // namespace millrace::records
