#include "io/records/dates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <vector>

#include "io/text/unicode.hpp"
#include "kernels/values/date_time.hpp"

namespace millrace::records {
namespace {

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 4> order_names{"", "dmy", "mdy", "ymd"};
constexpr std::array all_orders{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

class DateScanner {
 public:
  struct Number {
    int value = 0;
    std::size_t digits = 0;  // 0 for the name of a month.
  };

  explicit DateScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  // Gives 0 unless one of them is next.
  char take_one_of(std::string_view marks) {
    if (rest_.empty() || std::ranges::count(marks, rest_[0]) == 0) return 0;
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  bool take_word(std::string_view word) {
    if (rest_.size() < word.size() || !equal_ignoring_ascii_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void skip_spaces() {
    while (take_one_of(" ") != 0 || (!rest_.empty() && static_cast<unsigned char>(rest_[0]) >= 0x80 &&
                                     (take_word("\u00A0") || take_word("\u202F")))) {
    }
  }

  std::string_view take_digits(std::size_t most) {
    std::size_t size = 0;
    while (size < std::min(most, rest_.size()) && is_ascii_digit(rest_[size])) ++size;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  Number take_number(std::size_t most_digits) {
    const std::string_view digits = take_digits(most_digits);
    Number number{.digits = digits.size()};
    for (const char digit : digits) number.value = (number.value * 10) + (digit - '0');
    return number;
  }

  // Three letters of it will do. Gives its place from 1, or 0.
  int take_name(std::span<const std::string_view> names) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_ascii_letter) - rest_.begin());
    for (std::size_t number = 0; size >= 3 && number < names.size(); ++number) {
      if (size <= names[number].size() && take_word(names[number].substr(0, size))) return static_cast<int>(number) + 1;
    }
    return 0;
  }

 private:
  std::string_view rest_;
};

// A date whose three parts are as they were written.
struct WrittenDate {
  std::array<DateScanner::Number, 3> parts;
  DateOrder own_order = DateOrder::unknown;  // Where its form shows it.
  bool has_points = false;
  DateTime clock;

  [[nodiscard]] std::optional<DateTime> in_order(DateOrder order) const {
    const auto [year, year_digits] = parts[order == DateOrder::ymd ? 0 : 2];
    const auto [month, month_digits] = parts[order == DateOrder::mdy ? 0 : 1];
    const auto [day, day_digits] = parts[order == DateOrder::dmy ? 0 : order == DateOrder::mdy ? 1 : 2];
    DateTime date = clock;
    date.year = year_digits == 4 ? year : year + (year < 70 ? 2000 : 1900);
    date.month = month;
    date.day = day;
    if ((year_digits != 2 && year_digits != 4) || month_digits > 2 || day_digits == 0 || day_digits > 2 || month < 1 ||
        month > 12 || day < 1 || day > days_in_month(date.year, month))
      return std::nullopt;
    return date;
  }
};

bool take_date_parts(DateScanner& text, WrittenDate& date) {
  if (DateScanner whole = text; whole.take_digits(9).size() == 8) {
    date.parts = {text.take_number(4), text.take_number(2), text.take_number(2)};
    date.own_order = DateOrder::ymd;
    return true;
  }
  std::array<char, 2> marks{};
  for (std::size_t at = 0; at < date.parts.size(); ++at) {
    if (at > 0) {
      // Beside a month's name any mark will do, or none. Numbers alone need the same one twice, or they are a numeral.
      marks.at(at - 1) = text.take_one_of("-/.,");
      text.skip_spaces();
    }
    DateScanner::Number& part = date.parts.at(at) = text.take_number(4);
    if (part.digits == 0) part.value = text.take_name(month_names);
    if (part.digits == 0 && part.value == 0) return false;
  }
  if (date.parts[1].digits == 0) date.own_order = DateOrder::dmy;
  if (date.parts[0].digits == 0) date.own_order = DateOrder::mdy;
  const bool has_name = date.own_order != DateOrder::unknown;
  if (date.parts[0].digits == 4) date.own_order = DateOrder::ymd;
  date.has_points = marks[1] == '.';
  return has_name || (marks[0] == marks[1] && marks[0] != 0 && marks[0] != ',');
}

bool take_clock(DateScanner& text, DateTime& time) {
  const DateScanner::Number hour = text.take_number(2);
  const char mark = text.take_one_of(":.");
  const DateScanner::Number minute = text.take_number(2);
  if (hour.digits == 0 || minute.digits != 2) return false;
  time.hour = hour.value;
  time.minute = minute.value;
  const bool has_seconds = mark != 0 && text.take_one_of({&mark, 1}) != 0;
  if (has_seconds || mark == 0) {
    const DateScanner::Number second = text.take_number(2);
    if (second.digits != 2 && (has_seconds || second.digits != 0)) return false;
    time.second = second.value;
    if (second.digits == 2 && text.take_one_of(".,") != 0) time.fraction = text.take_digits(std::string_view::npos);
    time.fraction = time.fraction.substr(0, time.fraction.find_last_not_of('0') + 1);
  }
  text.skip_spaces();
  const bool is_late = text.take_word("pm") || text.take_word("p.m.");
  if (is_late || text.take_word("am") || text.take_word("a.m.")) {
    if (time.hour > 12) return false;
    time.hour = (time.hour % 12) + (is_late ? 12 : 0);
  }
  const bool is_end_of_day = time.hour == 24 && time.minute == 0 && time.second == 0 && time.fraction.empty();
  return is_end_of_day || (time.hour < 24 && time.minute < 60 && time.second < 60);
}

std::optional<WrittenDate> read_written_date(std::string_view whole) {
  DateScanner text(whole);
  WrittenDate date;
  if (text.take_name(day_names) != 0) text.take_one_of(",");
  text.skip_spaces();
  if (!take_date_parts(text, date)) return std::nullopt;
  const bool has_gap = text.take_one_of("Tt_, ") != 0;
  text.skip_spaces();
  if (has_gap && !text.rest().empty() && is_ascii_digit(text.rest()[0]) && !take_clock(text, date.clock))
    return std::nullopt;
  text.skip_spaces();
  if (text.rest().empty()) return date;
  date.clock.zone = read_offset(text.rest());
  return date.clock.zone ? std::optional(date) : std::nullopt;
}

void append_two_digits(std::string& out, char before, int value) {
  if (before != 0) out += before;
  out += static_cast<char>('0' + (value / 10));
  out += static_cast<char>('0' + (value % 10));
}

}  // namespace

std::int64_t DateTime::local_seconds() const {
  return (days_since_1970(year, month, day) * 86'400) + (std::int64_t{hour} * 3600) + (std::int64_t{minute} * 60) +
         second;
}

void DateTime::append_to(std::string& out, bool with_time) const {
  append_two_digits(out, 0, year / 100);
  append_two_digits(out, 0, year % 100);
  append_two_digits(out, '-', month);
  append_two_digits(out, '-', day);
  if (with_time) {
    append_two_digits(out, 'T', hour);
    append_two_digits(out, ':', minute);
    append_two_digits(out, ':', second);
    if (!fraction.empty()) (out += '.') += fraction;
  }
  if (zone == 0) out += 'Z';
  if (!zone || zone == 0) return;
  append_two_digits(out, *zone < 0 ? '-' : '+', std::abs(*zone) / 60);
  append_two_digits(out, ':', std::abs(*zone) % 60);
}

std::optional<DateTime> read_date_time(std::string_view text, DateOrder order) {
  const std::optional<WrittenDate> written = read_written_date(text);
  if (!written) return std::nullopt;
  if (written->own_order != DateOrder::unknown) return written->in_order(written->own_order);
  if (order == DateOrder::unknown && written->has_points) order = DateOrder::dmy;  // As wherever points are usual.
  std::optional<DateTime> date = order == DateOrder::unknown ? std::nullopt : written->in_order(order);
  if (date) return date;

  std::vector<std::string> readings;
  bool is_open = false;
  for (const DateOrder other : all_orders) {
    const std::optional<DateTime> reading = written->in_order(other);
    if (!reading) continue;
    is_open = is_open || (date && date->local_seconds() != reading->local_seconds());
    date = reading;
    readings.push_back(fmt::format("--date-order {} for {:04}-{:02}-{:02}",
                                   order_names.at(static_cast<std::size_t>(other)), reading->year, reading->month,
                                   reading->day));
  }
  if (!date || (order == DateOrder::unknown && !is_open)) return date;
  throw SyntaxError(
      order == DateOrder::unknown
          ? fmt::format("the date {} does not show which part is the day", cited(text))
          : fmt::format("{} is no date in the order {}", cited(text), order_names.at(static_cast<std::size_t>(order))),
      fmt::format("give {}", fmt::join(readings, ", or ")));
}

DateOrders orders_allowed_by(std::string_view text) {
  const std::optional<WrittenDate> written = read_written_date(text);
  DateOrders orders;
  if (written && written->own_order == DateOrder::unknown) {
    for (const DateOrder order : all_orders)
      orders[static_cast<std::size_t>(order)] = written->in_order(order).has_value();
  }
  return orders.any() ? orders : orders.set();
}

std::optional<int> read_offset(std::string_view text) {
  DateScanner scanner(text);
  const bool is_named = scanner.take_word("z") || scanner.take_word("utc") || scanner.take_word("gmt");
  if (is_named && scanner.rest().empty()) return 0;
  const char sign = scanner.take_one_of("+-");
  const DateScanner::Number hours = scanner.take_number(2);
  const bool has_colon = scanner.take_one_of(":") != 0;
  const DateScanner::Number minutes = scanner.take_number(2);
  const int total = (hours.value * 60) + minutes.value;
  if (sign == 0 || hours.digits == 0 || (minutes.digits != 2 && (has_colon || minutes.digits != 0)) ||
      minutes.value > 59 || total > 14 * 60 || !scanner.rest().empty())
    return std::nullopt;
  return sign == '-' ? -total : total;
}

}  // namespace millrace::records
