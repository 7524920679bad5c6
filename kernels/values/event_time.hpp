// Reads the timestamp of an event, on the host or on the device.
#pragma once

#include "kernels/values/date_time.hpp"
#include "kernels/values/floating.hpp"

namespace millrace {

struct EventTime {
  enum class Outcome : std::uint8_t { ok, malformed, out_of_range };

  std::int64_t nanoseconds = 0;  // Since 1970.
  Outcome outcome = Outcome::malformed;
  bool from_number = false;

  static constexpr std::int64_t second = 1'000'000'000;

  HOST_DEVICE static EventTime of(Int128 nanoseconds, bool from_number) {
    constexpr std::int64_t begin = days_since_1970(1750, 1, 1) * 86'400 * second;
    constexpr std::int64_t end = days_since_1970(2200, 1, 1) * 86'400 * second;
    if (nanoseconds < begin || nanoseconds >= end) return {0, Outcome::out_of_range};
    return {static_cast<std::int64_t>(nanoseconds), Outcome::ok, from_number};
  }

  // Works on the decimal digits, because a double would lose the nanoseconds.
  HOST_DEVICE static EventTime of_number(ByteCursor text, std::int64_t unit_nanoseconds) {
    ByteCursor tail = text;
    while (!tail.done() && *tail.at != 'e' && *tail.at != 'E') ++tail.at;
    std::int64_t exponent = 0;
    Decimal number;
    const Parsed parsed = parse_decimal({text.at, tail.at}, true, number);
    if (parsed == Parsed::malformed || !parse_exponent(tail, exponent) || !tail.done()) return {};
    if (parsed == Parsed::too_large || !multiply(number, {unit_nanoseconds}, number)) return {0, Outcome::out_of_range};
    Uint128 size = magnitude_of(number.digits);
    const auto shift = static_cast<int>(greater<std::int64_t>(lesser<std::int64_t>(exponent - number.scale, 99), -99));
    for (int place = shift; place < 0; ++place) pop_digit(size);
    if (!append_zeros(size, shift)) return {0, Outcome::out_of_range};
    return of(with_sign(size, number.digits < 0), true);
  }

  // The usual kind of number: only digits, and few enough for 64 bits.
  HOST_DEVICE static bool read_short_count(ByteCursor text, std::int64_t& count) {
    if (text.done() || text.size() > 18) return false;
    for (; text.at_digit(); ++text.at) count = (count * 10) + (*text.at - '0');
    return text.done();
  }

  // The lexical form of an xsd:dateTime, of an xsd:date, or of a number of units since 1970. No zone means UTC.
  HOST_DEVICE static EventTime parse(ByteCursor text, std::int64_t unit_nanoseconds) {
    if (std::int64_t units = 0; read_short_count(text, units)) return of(Int128{units} * unit_nanoseconds, true);
    Instant instant;
    if (!parse_instant(text, true, instant) && !parse_instant(text, false, instant))
      return of_number(text, unit_nanoseconds);
    return of((Int128{instant.seconds} * second) + (instant.attoseconds / second), false);
  }
};

}  // namespace millrace
