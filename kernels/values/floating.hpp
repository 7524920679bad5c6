// xsd:double and xsd:float from and to text: correctly rounded in, shortest out. A float is held in a double.
#pragma once

#include <cmath>

#include "kernels/portable.hpp"
#include "kernels/values/big_uint.hpp"
#include "kernels/values/bytes.hpp"
#include "kernels/values/decimal.hpp"

namespace millrace {

struct BinaryFormat {
  int precision;       // Bits in the significand.
  int least_exponent;  // Of the smallest subnormal number.
  int most_bits;       // Finite numbers are below 2 to this power.
};

HOST_DEVICE constexpr BinaryFormat binary_format(bool single) {
  return single ? BinaryFormat{24, -149, 128} : BinaryFormat{53, -1074, 1024};
}

HOST_DEVICE inline double infinity() { return bits_as<double>(0x7FF0'0000'0000'0000ULL); }
HOST_DEVICE inline double not_a_number() { return bits_as<double>(0x7FF8'0000'0000'0000ULL); }
HOST_DEVICE inline bool is_negative(double value) { return bits_as<std::int64_t>(value) < 0; }
HOST_DEVICE inline bool is_infinite(double value) { return bits_as<std::uint64_t>(value) << 1U == 0x7FFULL << 53U; }
HOST_DEVICE inline bool is_nan(double value) { return bits_as<std::uint64_t>(value) << 1U > 0x7FFULL << 53U; }

// A finite number's size, as significand * 2^exponent.
struct Binary {
  std::uint64_t significand;
  int exponent;
};

HOST_DEVICE inline Binary to_binary(double value) {
  const auto bits = bits_as<std::uint64_t>(value);
  const auto biased = static_cast<int>(bits >> 52U & 0x7FFU);
  const std::uint64_t fraction = bits & ((1ULL << 52U) - 1);
  return biased == 0 ? Binary{fraction, -1074} : Binary{fraction | 1ULL << 52U, biased - 1075};
}

// The nearest number to significand * 2^exponent, ties to even. `above` says that the true value is slightly larger.
HOST_DEVICE OUT_OF_LINE inline double round_binary(Uint128 significand, int exponent, bool above, bool single) {
  const BinaryFormat format = binary_format(single);
  const int excess = greater(bit_length(significand) - format.precision, format.least_exponent - exponent);
  if (significand == 0 || excess > bit_length(significand)) return 0;
  if (excess > 0) {
    const Uint128 half = Uint128{1} << (excess - 1);
    const bool reaches_half = (significand & half) != 0;
    above = above || (significand & (half - 1)) != 0;
    significand = significand >> (excess - 1) >> 1U;
    if (reaches_half && (above || (significand & 1U) != 0)) ++significand;
    exponent += excess;
  }
  if (bit_length(significand) + exponent > format.most_bits) return infinity();
  return ldexp(static_cast<double>(static_cast<std::uint64_t>(significand)), exponent);
}

// No number that lies halfway between two doubles has more significant digits than 767.
inline constexpr int deciding_digits = 770;
using ParsedDigits = BigUint<120>;

// The nearest number to digits * 10^power, by long division.
HOST_DEVICE OUT_OF_LINE inline double scale_slowly(ParsedDigits& digits, int power, bool above, bool single) {
  ParsedDigits divisor(1);
  digits.scale_by_ten(power);
  divisor.scale_by_ten(-power);
  const int shift = digits.bits() - divisor.bits();
  digits.scale_by_two(-shift);
  divisor.scale_by_two(shift);
  std::uint64_t quotient = 0;
  for (int bit = 0; bit < 64; ++bit) {
    quotient = (quotient * 2) + (digits.try_subtract(divisor) ? 1 : 0);
    digits.multiply_add(2);
  }
  return round_binary(quotient, shift - 63, above || !digits.is_zero(), single);
}

// The nearest number to digits * 10^power.
HOST_DEVICE OUT_OF_LINE inline double scale_by_ten(Uint128 digits, int power, bool single) {
  if (digits == 0) return 0;
  const int size = power < 0 ? -power : power;
  if (digits >> 64U != 0 || size > 27) {  // 5^27 is the last power below 2^63.
    ParsedDigits big(digits);
    return scale_slowly(big, power, false, single);
  }
  std::uint64_t fives = 1;
  for (int i = 0; i < size; ++i) fives *= 5;
  if (!single && digits >> 53U == 0 && size <= 22) {  // Both operands are exact, so the one operation rounds rightly.
    const double tens = static_cast<double>(fives) * static_cast<double>(1U << static_cast<unsigned>(size));
    const auto whole = static_cast<double>(static_cast<std::uint64_t>(digits));
    return power < 0 ? whole / tens : whole * tens;
  }
  if (power >= 0) return round_binary(digits * fives, power, false, single);
  const int shift = 127 - bit_length(digits);
  const Uint128 quotient = (digits << shift) / fives;
  return round_binary(quotient, power - shift, quotient * fives != digits << shift, single);
}

HOST_DEVICE inline double to_floating(Decimal number, bool single) {
  const double size = scale_by_ten(magnitude_of(number.digits), -number.scale, single);
  return number.digits < 0 ? -size : size;
}

// For a mantissa with too many digits for 128 bits. `magnitude` is the power of ten just above its first digit.
HOST_DEVICE OUT_OF_LINE inline double parse_long_mantissa(ByteCursor mantissa, int magnitude, bool single) {
  ParsedDigits digits(0);
  int count = 0;
  bool above = false;
  while (!mantissa.done()) {
    if (mantissa.accept('.')) continue;
    const unsigned digit = mantissa.take_digit();
    if (count == deciding_digits) {
      above = above || digit != 0;
    } else if (count > 0 || digit != 0) {
      digits.multiply_add(10, digit);
      ++count;
    }
  }
  return scale_slowly(digits, magnitude - count, above, single);
}

HOST_DEVICE inline bool parse_exponent(ByteCursor& text, std::int64_t& exponent) {
  if (!text.accept('e') && !text.accept('E')) return true;
  const bool negative = text.take_sign();
  if (!text.at_digit()) return false;
  while (text.at_digit()) exponent = lesser<std::int64_t>((exponent * 10) + text.take_digit(), 1LL << 40U);
  if (negative) exponent = -exponent;
  return true;
}

HOST_DEVICE OUT_OF_LINE inline bool parse_floating(ByteCursor text, bool single, double& value) {
  if (text.is("NaN")) {
    value = not_a_number();
    return true;
  }
  const double sign = text.take_sign() ? -1 : 1;
  if (text.is("INF")) {
    value = sign * infinity();
    return true;
  }
  ByteCursor mantissa = text;
  Uint128 digits = 0;
  std::int64_t significant = 0;
  std::int64_t places = 0;
  bool any_digit = false;
  for (bool fraction = false;;) {
    if (!fraction && text.accept('.')) fraction = true;
    if (!text.at_digit()) break;
    any_digit = true;
    digits = (digits * 10) + text.take_digit();
    significant += significant > 0 || digits != 0 ? 1 : 0;
    places += fraction ? 1 : 0;
  }
  mantissa.end = text.at;
  std::int64_t exponent = 0;
  if (!any_digit || !parse_exponent(text, exponent) || !text.done()) return false;

  const std::int64_t magnitude = exponent - places + significant;
  if (significant == 0 || magnitude < -324) {
    value = 0;
  } else if (magnitude > 309) {
    value = infinity();
  } else if (significant > decimal_digits) {
    value = parse_long_mantissa(mantissa, static_cast<int>(magnitude), single);
  } else {
    value = scale_by_ten(digits, static_cast<int>(exponent - places), single);
  }
  value *= sign;
  return true;
}

// Produces the fewest digits that read back as one positive number (Steele and White's method). What is left of the
// number is rest / unit, and it may be missed by below / unit or above / unit.
class ShortestDigits {
 public:
  HOST_DEVICE ShortestDigits(double value, bool single) {
    const BinaryFormat format = binary_format(single);
    Binary binary = to_binary(value);
    const int spare =
        greater(bit_length(binary.significand) - format.precision, format.least_exponent - binary.exponent);
    binary = {binary.significand >> spare, binary.exponent + spare};
    // Just below a power of two, numbers are twice as dense.
    const bool uneven = binary.significand == 1ULL << (format.precision - 1) && binary.exponent > format.least_exponent;
    edge_reads_back_ = binary.significand % 2 == 0;
    rest_ = Big(Uint128{binary.significand} * 4);
    below_ = Big(uneven ? 1 : 2);
    unit_.scale_by_two(-binary.exponent);
    for_each_numerator([&](Big& part) { part.scale_by_two(binary.exponent); });

    power_ = ((binary.exponent + bit_length(binary.significand) - 1) * 30'103 / 100'000) - 1;  // Never too high.
    unit_.scale_by_ten(power_);
    for_each_numerator([&](Big& part) { part.scale_by_ten(-power_); });
    for (; may_round_up(); ++power_) unit_.multiply_add(10);
  }

  // The power of ten of the first digit.
  [[nodiscard]] HOST_DEVICE int exponent() const { return power_ - 1; }
  [[nodiscard]] HOST_DEVICE bool done() const { return done_; }

  HOST_DEVICE OUT_OF_LINE unsigned next() {
    for_each_numerator([](Big& part) { part.multiply_add(10); });
    unsigned digit = 0;
    while (rest_.try_subtract(unit_)) ++digit;
    const bool may_stop = rest_.compare(below_) < (edge_reads_back_ ? 1 : 0);
    bool up = may_round_up();
    done_ = may_stop || up;
    if (may_stop && up) {
      rest_.multiply_add(2);
      const int half = rest_.compare(unit_);
      up = half > 0 || (half == 0 && digit % 2 == 1);
    }
    return digit + (up ? 1 : 0);
  }

 private:
  using Big = BigUint<36>;

  template <class Change>
  HOST_DEVICE void for_each_numerator(const Change& change) {
    change(rest_);
    change(below_);
    change(above_);
  }

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE bool may_round_up() const {
    Big reach(0);
    reach.add(rest_);
    reach.add(above_);
    return reach.compare(unit_) > (edge_reads_back_ ? -1 : 0);
  }

  Big rest_{0};
  Big unit_{4};
  Big below_{2};
  Big above_{2};
  int power_ = 0;
  bool edge_reads_back_ = false;
  bool done_ = false;
};

// The canonical form of XML Schema: 1.5E-3.
HOST_DEVICE OUT_OF_LINE inline void write_floating(ByteWriter& out, double value, bool single) {
  if (is_negative(value) && !is_nan(value)) out.put('-');
  if (is_nan(value)) {
    out.put("NaN");
  } else if (is_infinite(value)) {
    out.put("INF");
  } else if (value == 0) {
    out.put("0.0E0");
  } else {
    ShortestDigits digits(value, single);
    out.put_digit(digits.next());
    out.put('.');
    if (digits.done()) out.put('0');
    while (!digits.done()) out.put_digit(digits.next());
    out.put('E');
    write_decimal(out, {digits.exponent(), 0}, false);
  }
}

}  // namespace millrace
