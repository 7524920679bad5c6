// A sum that many threads add to, and whose result does not depend on their order.
//
// It takes two passes. The first finds the type of the sum and its unit: the finest decimal place that leaves every
// term within 38 digits, or, for floating point, 2^-125 of the largest term. The second adds whole units as integers.
#pragma once

#include "kernels/values/value.hpp"

namespace millrace {

// Each limb takes 32 bits of a term and has 32 to spare, so limbs add up apart, modulo 2^64, with no carry between
// them.
inline constexpr unsigned sum_limbs = 4;
using SumLimbs = Array<Count, sum_limbs>;

// What the first pass finds. All zeros stands for no terms.
class SumSurvey {
 public:
  HOST_DEVICE static SumSurvey of(const Value& value) {
    SumSurvey survey{};
    survey.flags_ = flags_of(value);
    if (!value.is_numeric()) return survey;
    survey.kind_ = static_cast<std::uint32_t>(value.kind);
    survey.scale_ = value.scale;
    survey.whole_digits_ = whole_digits(value);
    survey.biased_top_ = static_cast<std::uint32_t>(top_bit(value) + bias);
    return survey;
  }

  HOST_DEVICE void merge(const SumSurvey& other) {
    atomic_or(&flags_, other.flags_);
    atomic_max(&kind_, other.kind_);
    atomic_max(&scale_, other.scale_);
    atomic_max(&whole_digits_, other.whole_digits_);
    atomic_max(&biased_top_, other.biased_top_);
  }

  // A survey's traits are the greatest of its terms'.
  static constexpr unsigned traits = 8;
  [[nodiscard]] HOST_DEVICE std::uint32_t trait(unsigned number) const {
    return Array<std::uint32_t, traits>{whole_digits_,
                                        kind_,
                                        scale_,
                                        biased_top_,
                                        flags_ & has_error,
                                        flags_ & has_nan,
                                        flags_ & has_infinity,
                                        flags_ & has_negative_infinity}[number];
  }

  // Whether both give the same limbs for a term that is in both.
  [[nodiscard]] HOST_DEVICE bool has_unit_of(const SumSurvey& other) const {
    if (flags_ != 0 || other.flags_ != 0) return flags_ != 0 && other.flags_ != 0;
    if (is_exact() && other.is_exact()) return unit_scale() == other.unit_scale();
    return kind_ == other.kind_ && biased_top_ == other.biased_top_;
  }

  // For one of the terms that were surveyed.
  [[nodiscard]] HOST_DEVICE SumLimbs limbs_of(const Value& value) const {
    SumLimbs limbs{};
    if (flags_ != 0) return limbs;
    Uint128 units = magnitude_of(value.exact);
    if (is_exact()) {
      append_zeros(units, unit_scale() - value.scale);
      for (int scale = value.scale; scale > unit_scale(); --scale) pop_digit(units);
    } else {
      const Binary binary = to_binary(value.floating(kind() == ValueKind::single_float));
      const int shift = binary.exponent - unit_exponent();
      if (binary.significand == 0 || shift <= -64) return limbs;
      units = shift >= 0 ? Uint128{binary.significand} << shift : Uint128{binary.significand} >> -shift;
    }
    const bool negative = value.exact < 0 || value.inexact < 0;
    for (unsigned limb = 0; limb < sum_limbs; ++limb, units >>= 32U) {
      const Count part = static_cast<std::uint32_t>(units);
      limbs[limb] = negative ? 0 - part : part;
    }
    return limbs;
  }

  // `limbs` are those of all terms, added up. The sum of nothing is the integer 0.
  [[nodiscard]] HOST_DEVICE OUT_OF_LINE Value total(const SumLimbs& limbs) const {
    if ((flags_ & has_error) != 0) return {};
    if (flags_ == has_infinity) return Value::of(infinity(), kind());
    if (flags_ == has_negative_infinity) return Value::of(-infinity(), kind());
    if (flags_ != 0) return Value::of(not_a_number(), kind());

    // The size of the total is high * 2^64 + low.
    const Int128 lower = as_signed(limbs[0]) + (as_signed(limbs[1]) * (Int128{1} << 32U));
    const Int128 upper = as_signed(limbs[2]) + (as_signed(limbs[3]) * (Int128{1} << 32U)) + (lower >> 64U);
    const bool negative = upper < 0;
    auto low = static_cast<std::uint64_t>(lower);
    const Uint128 high = magnitude_of(upper) - (negative && low != 0 ? 1 : 0);
    if (negative) low = 0 - low;

    if (is_exact()) {
      WideDigits digits(high);
      digits.scale_by_two(64);
      digits.add(WideDigits(low));
      Decimal number;
      return narrow(digits, unit_scale(), negative, number) ? Value::of(number, kind()) : Value{};
    }
    const bool wide = high >> 64U != 0;
    const Uint128 size = wide ? high : high << 64U | low;
    const double rounded =
        round_binary(size, unit_exponent() + (wide ? 64 : 0), wide && low != 0, kind() == ValueKind::single_float);
    return Value::of(negative ? -rounded : rounded, kind());
  }

 private:
  static constexpr int bias = 2048;
  static constexpr std::uint32_t has_error = 1;
  static constexpr std::uint32_t has_nan = 2;
  static constexpr std::uint32_t has_infinity = 4;
  static constexpr std::uint32_t has_negative_infinity = 8;

  HOST_DEVICE static std::uint32_t flags_of(const Value& value) {
    if (!value.is_numeric()) return has_error;
    if (is_nan(value.inexact)) return has_nan;
    if (!is_infinite(value.inexact)) return 0;
    return value.inexact < 0 ? has_negative_infinity : has_infinity;
  }

  HOST_DEVICE static std::uint32_t whole_digits(const Value& value) {
    int digits = 0;
    for (Uint128 power = 1; power <= magnitude_of(value.exact); power *= 10) ++digits;
    return static_cast<std::uint32_t>(greater(0, digits - value.scale));
  }

  // The number's size is at most 2 to this power.
  HOST_DEVICE static int top_bit(const Value& value) {
    if (value.is_exact()) return value.exact == 0 ? -bias : bit_length(magnitude_of(value.exact)) - (3 * value.scale);
    const Binary binary = to_binary(value.inexact);
    return binary.exponent + bit_length(binary.significand);
  }

  [[nodiscard]] HOST_DEVICE ValueKind kind() const {
    return greater(static_cast<ValueKind>(kind_), ValueKind::integer);
  }
  [[nodiscard]] HOST_DEVICE bool is_exact() const { return kind() <= ValueKind::decimal; }
  [[nodiscard]] HOST_DEVICE int unit_scale() const {
    return static_cast<int>(lesser<std::uint32_t>(scale_, decimal_digits - whole_digits_));
  }
  [[nodiscard]] HOST_DEVICE int unit_exponent() const { return static_cast<int>(biased_top_) - bias - 125; }
  HOST_DEVICE static Int128 as_signed(Count limb) { return static_cast<std::int64_t>(limb); }

  std::uint32_t flags_;
  std::uint32_t whole_digits_;
  std::uint32_t kind_;
  std::uint32_t scale_;
  std::uint32_t biased_top_;
};

}  // namespace millrace
