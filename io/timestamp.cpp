#include "io/timestamp.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/values/date_time.hpp"
#include "kernels/values/floating.hpp"

namespace millrace {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::int64_t earliest = days_since_1970(1750, 1, 1) * 86'400 * nanoseconds_per_second;
constexpr std::int64_t latest = (days_since_1970(2200, 1, 1) * 86'400 * nanoseconds_per_second) - 1;

ParsedTimestamp checked(Int128 nanoseconds, bool from_number) {
  if (nanoseconds < earliest || nanoseconds > latest) return {ParsedTimestamp::Outcome::out_of_range};
  return {ParsedTimestamp::Outcome::ok, Timestamp(Duration(static_cast<std::int64_t>(nanoseconds))), from_number};
}

// Works on the decimal digits, because a double would lose the nanoseconds.
ParsedTimestamp from_number(ByteCursor text, Duration unit) {
  const char* const mark = std::find_if(text.at, text.end, [](char byte) { return byte == 'e' || byte == 'E'; });
  ByteCursor tail{mark, text.end};
  std::int64_t exponent = 0;
  Decimal number;
  const Parsed parsed = parse_decimal({text.at, mark}, true, number);
  if (parsed == Parsed::malformed || !parse_exponent(tail, exponent) || !tail.done()) return {};
  if (parsed == Parsed::too_large || !multiply(number, {unit.count()}, number))
    return {ParsedTimestamp::Outcome::out_of_range};
  Uint128 size = magnitude_of(number.digits);
  const auto shift = static_cast<int>(std::clamp<std::int64_t>(exponent - number.scale, -99, 99));
  for (int place = shift; place < 0; ++place) pop_digit(size);
  if (!append_zeros(size, shift)) return {ParsedTimestamp::Outcome::out_of_range};
  return checked(with_sign(size, number.digits < 0), true);
}

}  // namespace

ParsedTimestamp parse_timestamp(std::string_view lexical, Duration unit) {
  const ByteCursor text{lexical.data(), lexical.data() + lexical.size()};
  Instant instant;
  if (!parse_instant(text, true, instant) && !parse_instant(text, false, instant)) return from_number(text, unit);
  return checked((Int128{instant.seconds} * nanoseconds_per_second) + (instant.attoseconds / nanoseconds_per_second),
                 false);
}

std::string format_timestamp(Timestamp time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                  clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
  while (text.ends_with("000")) text.resize(text.size() - 3);
  if (text.ends_with('.')) text.pop_back();
  return text + 'Z';
}

}  // namespace millrace
