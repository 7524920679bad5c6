// xsd:integer and xsd:decimal, exactly: up to 38 digits, of which up to 38 follow the point.
//
// A result whose whole part does not fit is an error, never a wrapped number. A fraction that does not fit, as when
// two quotients are multiplied, is rounded half to even (XPath Functions, 4.2).
#pragma once

#include "kernels/portable.hpp"
#include "kernels/values/big_uint.hpp"
#include "kernels/values/bytes.hpp"

namespace millrace {

// digits / 10^scale.
struct Decimal {
  Int128 digits = 0;
  int scale = 0;
};

inline constexpr int decimal_digits = 38;
inline constexpr int quotient_digits = 18;

// 10^37: one more digit fits only below it.
HOST_DEVICE constexpr Uint128 last_decade() {
  return Uint128{10'000'000'000'000'000'000ULL} * 1'000'000'000'000'000'000ULL;
}
HOST_DEVICE constexpr bool fits_decimal(Uint128 magnitude) { return magnitude < last_decade() * 10; }

HOST_DEVICE constexpr Uint128 magnitude_of(Int128 value) { return static_cast<Uint128>(value < 0 ? -value : value); }

HOST_DEVICE constexpr Int128 with_sign(Uint128 magnitude, bool negative) {
  return negative ? -static_cast<Int128>(magnitude) : static_cast<Int128>(magnitude);
}

// Removes the last digit and returns it.
HOST_DEVICE inline unsigned pop_digit(Uint128& magnitude) {
  const Uint128 rest = magnitude >> 64U == 0 ? static_cast<std::uint64_t>(magnitude) / 10 : magnitude / 10;
  const auto digit = static_cast<unsigned>(magnitude - (rest * 10));
  magnitude = rest;
  return digit;
}

HOST_DEVICE inline bool append_zeros(Uint128& magnitude, int count) {
  for (; count > 0; --count) {
    if (magnitude >= last_decade()) return false;
    magnitude *= 10;
  }
  return true;
}

// The same number with no zeros at the end of its fraction.
HOST_DEVICE OUT_OF_LINE inline Decimal trimmed(Decimal number) {
  Uint128 magnitude = magnitude_of(number.digits);
  for (Uint128 rest = magnitude; number.scale > 0 && pop_digit(rest) == 0; --number.scale) magnitude = rest;
  return {with_sign(magnitude, number.digits < 0), number.scale};
}

enum class Parsed : std::uint8_t { ok, malformed, too_large };

HOST_DEVICE inline Parsed parse_decimal(ByteCursor text, bool allow_point, Decimal& number) {
  const bool negative = text.take_sign();
  Uint128 magnitude = 0;
  bool any_digit = false;
  bool fits = true;
  for (; text.at_digit(); any_digit = true) {
    fits = append_zeros(magnitude, 1) && fits;
    magnitude += text.take_digit();
  }
  int scale = 0;
  if (allow_point && text.accept('.')) {
    for (int places = 1; text.at_digit(); ++places, any_digit = true) {
      const unsigned digit = text.take_digit();
      if (digit == 0) continue;
      fits = fits && places <= decimal_digits && append_zeros(magnitude, places - scale);
      magnitude += digit;
      scale = places;
    }
  }
  if (!any_digit || !text.done()) return Parsed::malformed;
  if (!fits) return Parsed::too_large;
  number = {with_sign(magnitude, negative), scale};
  return Parsed::ok;
}

// The canonical form of XML Schema 1.0, which SPARQL 1.1 cites: a decimal has a digit on each side of its point.
HOST_DEVICE inline void write_decimal(ByteWriter& out, Decimal number, bool with_point) {
  number = trimmed(number);
  if (number.digits < 0) out.put('-');
  Array<std::uint8_t, decimal_digits + 1> reversed;
  int count = 0;
  for (Uint128 rest = magnitude_of(number.digits); rest != 0 || count <= number.scale; ++count) {
    reversed[count] = static_cast<std::uint8_t>(pop_digit(rest));
  }
  while (count > 0) {
    if (count == number.scale) out.put('.');
    out.put_digit(reversed[--count]);
  }
  if (with_point && number.scale == 0) out.put(".0");
}

HOST_DEVICE inline int compare(Decimal a, Decimal b) {
  if (a.scale == b.scale || (a.digits < 0) != (b.digits < 0)) return three_way(a.digits, b.digits);
  const int sign = a.digits < 0 ? -1 : 1;
  Uint128 left = magnitude_of(a.digits);
  Uint128 right = magnitude_of(b.digits);
  if (!append_zeros(left, b.scale - a.scale)) return sign;
  if (!append_zeros(right, a.scale - b.scale)) return -sign;
  return sign * three_way(left, right);
}

// Holds any sum or product of two decimals.
using WideDigits = BigUint<9>;

// The decimal nearest to digits / 10^scale.
HOST_DEVICE OUT_OF_LINE inline bool narrow(WideDigits& digits, int scale, bool negative, Decimal& number) {
  unsigned dropped = 0;
  bool more_dropped = false;
  for (; scale > decimal_digits || digits.bits() > 128 || !fits_decimal(digits.low_bits()); --scale) {
    if (scale == 0) return false;
    more_dropped = more_dropped || dropped != 0;
    dropped = digits.divide(10);
  }
  Uint128 magnitude = digits.low_bits();
  if (dropped > 5 || (dropped == 5 && (more_dropped || (magnitude & 1U) != 0))) ++magnitude;
  number = trimmed({with_sign(magnitude, negative), scale});
  return fits_decimal(magnitude_of(number.digits));
}

HOST_DEVICE OUT_OF_LINE inline bool add(Decimal a, Decimal b, Decimal& sum) {
  WideDigits left(magnitude_of(a.digits));
  WideDigits right(magnitude_of(b.digits));
  left.scale_by_ten(b.scale - a.scale);
  right.scale_by_ten(a.scale - b.scale);
  const int scale = greater(a.scale, b.scale);
  if ((a.digits < 0) == (b.digits < 0)) {
    left.add(right);
  } else if (!left.try_subtract(right)) {
    right.try_subtract(left);
    return narrow(right, scale, b.digits < 0, sum);
  }
  return narrow(left, scale, a.digits < 0, sum);
}

HOST_DEVICE OUT_OF_LINE inline bool multiply(Decimal a, Decimal b, Decimal& product) {
  WideDigits total(0);
  const Uint128 factor = magnitude_of(b.digits);
  for (int shift = (bit_length(factor) - 1) / 32 * 32; shift >= 0; shift -= 32) {
    total.scale_by_two(32);
    const auto limb = static_cast<std::uint32_t>(factor >> shift);
    if (limb == 0) continue;
    WideDigits part(magnitude_of(a.digits));
    part.multiply_add(limb);
    total.add(part);
  }
  return narrow(total, a.scale + b.scale, (a.digits < 0) != (b.digits < 0), product);
}

// Rounds half to even, keeping 18 places and at least 18 significant digits as far as they fit.
HOST_DEVICE OUT_OF_LINE inline bool divide(Decimal a, Decimal b, Decimal& result) {
  const Uint128 divisor = magnitude_of(b.digits);
  if (divisor == 0) return false;
  Uint128 quotient = magnitude_of(a.digits) / divisor;
  Uint128 remainder = magnitude_of(a.digits) - (quotient * divisor);
  int scale = a.scale - b.scale;
  const auto wants_digit = [&] {
    const bool short_of_digits = scale < quotient_digits || quotient < 100'000'000'000'000'000ULL;
    return scale < 0 || (remainder != 0 && short_of_digits && scale < decimal_digits);
  };
  for (; wants_digit() && quotient < last_decade(); ++scale) {
    // Ten additions, because ten times the remainder may not fit in 128 bits.
    const Uint128 addend = remainder;
    quotient *= 10;
    remainder = 0;
    for (int i = 0; i < 10; ++i) {
      remainder += addend;
      const bool carries = remainder >= divisor;
      remainder -= carries ? divisor : 0;
      quotient += carries ? 1 : 0;
    }
  }
  const int half = three_way(remainder * 2, divisor);
  if (half > 0 || (half == 0 && (quotient & 1U) != 0)) ++quotient;
  if (scale < 0 || !fits_decimal(quotient)) return false;
  result = trimmed({with_sign(quotient, (a.digits < 0) != (b.digits < 0)), scale});
  return true;
}

}  // namespace millrace
