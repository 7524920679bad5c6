// Dates and times as spreadsheets and logs write them.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include "io/records/record.hpp"

namespace millrace::records {

struct DateTime {
  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::string_view fraction;  // Its digits, without zeros at the end.
  std::optional<int> zone;    // Minutes east of UTC.

  [[nodiscard]] bool is_midnight() const { return hour == 0 && minute == 0 && second == 0 && fraction.empty(); }
  [[nodiscard]] std::int64_t local_seconds() const;

  // As an xsd:dateTime, or an xsd:date.
  void append_to(std::string& out, bool with_time) const;
};

// Nothing if it is no date. Throws SyntaxError, with no place, if it is one that `order` leaves open or contradicts.
std::optional<DateTime> read_date_time(std::string_view text, DateOrder order);

// By DateOrder: those in which it is a date. All, unless its order is open.
using DateOrders = std::bitset<4>;
DateOrders orders_allowed_by(std::string_view text);

// `Z`, `UTC`, `+02:00` and the like, as minutes east of UTC.
std::optional<int> read_offset(std::string_view text);

}  // namespace millrace::records
