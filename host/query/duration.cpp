#include "host/query/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "io/text/unicode.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;
constexpr std::int64_t week = 7 * day;

struct Unit {
  std::int64_t nanoseconds;
  std::string_view symbol;
  std::array<std::string_view, 2> words;  // Each may take a plural s.
};

constexpr std::array<Unit, 7> units{{{day, "d", {"day", "day"}},
                                     {hour, "h", {"hr", "hour"}},
                                     {minute, "m", {"min", "minute"}},
                                     {second, "s", {"sec", "second"}},
                                     {1'000'000, "ms", {"msec", "millisecond"}},
                                     {1'000, "us", {"usec", "microsecond"}},
                                     {1, "ns", {"nsec", "nanosecond"}}}};

class DurationReader {
 public:
  explicit DurationReader(std::string_view text) : text_(text), lower_(text) {
    std::ranges::transform(lower_, lower_.begin(), to_ascii_lower);
    rest_ = lower_;
  }
  DurationReader(const DurationReader&) = delete;
  DurationReader& operator=(const DurationReader&) = delete;

  std::int64_t read() {
    skip_spaces();
    if (rest_ == "0") return 0;
    if (accept('-')) fail("is negative");
    if (accept('p')) {
      read_iso();
    } else {
      read_with_units();
    }
    return total_;
  }

 private:
  struct Number {
    std::string_view whole;
    std::string_view fraction;
  };

  void read_iso() {
    bool in_time = false;
    std::int64_t last_unit = week + 1;
    do {
      in_time = in_time || accept('t');
      const Number number = read_number();
      const std::int64_t unit = iso_unit(in_time);
      if (unit >= last_unit) fail_malformed();
      last_unit = unit;
      add(number, unit);
    } while (!rest_.empty());
  }

  std::int64_t iso_unit(bool in_time) {
    if (in_time) {
      if (accept('h')) return hour;
      if (accept('m')) return minute;
      if (accept('s')) return second;
    } else {
      if (accept('w')) return week;
      if (accept('d')) return day;
      if (accept('y') || accept('m')) fail_calendar();
    }
    fail_malformed();
  }

  void read_with_units() {
    do {
      const Number number = read_number();
      skip_spaces();
      add(number, named_unit(take_while(is_ascii_letter)));
      skip_spaces();
    } while (!rest_.empty());
  }

  [[nodiscard]] std::int64_t named_unit(std::string_view name) const {
    if (name.empty() && rest_.empty()) fail("has no unit", "add one of ms, s, m, h and d");
    const std::string_view singular = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
    for (const Unit& unit : units) {
      if (name == unit.symbol || singular == unit.words[0] || singular == unit.words[1]) return unit.nanoseconds;
    }
    if (name == "w" || singular == "week") return week;
    if (name == "y" || singular == "year" || name == "mo" || singular == "month") fail_calendar();
    fail_malformed();
  }

  Number read_number() {
    Number number{take_while(is_ascii_digit), {}};
    if (accept('.')) number.fraction = take_while(is_ascii_digit);
    if (number.whole.empty() && number.fraction.empty()) fail_malformed();
    return number;
  }

  void add(const Number& number, std::int64_t unit) {
    // From the last digit to the first, so that every step of an exact result is exact too.
    std::int64_t part = 0;
    for (std::size_t i = number.fraction.size(); i-- > 0;) {
      part += (number.fraction[i] - '0') * unit;
      if (part % 10 != 0) fail("is not a whole number of nanoseconds");
      part /= 10;
    }
    std::int64_t whole = 0;
    for (const char digit : number.whole) whole = multiply_add(whole, 10, digit - '0');
    total_ = multiply_add(multiply_add(whole, unit, part), 1, total_);
  }

  [[nodiscard]] std::int64_t multiply_add(std::int64_t value, std::int64_t factor, std::int64_t addend) const {
    if (value > (INT64_MAX - addend) / factor) fail("is too long: the most is 292 years");
    return (value * factor) + addend;
  }

  bool accept(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() {
    take_while([](char32_t c) { return c == ' '; });
  }

  std::string_view take_while(bool (*wanted)(char32_t)) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, wanted));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[noreturn]] void fail(std::string_view problem, std::string help = {}) const {
    throw SyntaxError(fmt::format("\"{}\" {}", text_, problem), std::move(help));
  }
  [[noreturn]] void fail_malformed() const { fail("is not a duration", "write it like PT10S, P1D, 10s or 500ms"); }
  [[noreturn]] void fail_calendar() const {
    fail("counts months or years, which have no fixed length", "write days as P30D, and minutes as PT30M");
  }

  std::string_view text_;
  std::string lower_;
  std::string_view rest_;
  std::int64_t total_ = 0;
};

}  // namespace

std::chrono::nanoseconds parse_duration(std::string_view text) {
  return std::chrono::nanoseconds(DurationReader(text).read());
}

std::string format_duration(std::chrono::nanoseconds duration) {
  if (duration.count() == 0) return "0s";
  const auto divides = [duration](const Unit& unit) { return duration.count() % unit.nanoseconds == 0; };
  const Unit& unit = *std::ranges::find_if(units, divides);
  return fmt::format("{}{}", duration.count() / unit.nanoseconds, unit.symbol);
}

}  // namespace millrace
