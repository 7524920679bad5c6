// Just enough arithmetic on long unsigned integers to convert between binary and decimal exactly.
#pragma once

#include "kernels/portable.hpp"

namespace millrace {

// The caller chooses enough 32-bit limbs for its largest value.
template <unsigned Limbs>
class BigUint {
 public:
  HOST_DEVICE explicit BigUint(Uint128 value) {
    for (; value != 0; value >>= 32U) limbs_[size_++] = static_cast<std::uint32_t>(value);
  }

  [[nodiscard]] HOST_DEVICE bool is_zero() const { return size_ == 0; }

  [[nodiscard]] HOST_DEVICE int bits() const {
    return size_ == 0 ? 0 : (32 * static_cast<int>(size_ - 1)) + bit_length(std::uint64_t{limbs_[size_ - 1]});
  }

  HOST_DEVICE OUT_OF_LINE void multiply_add(std::uint32_t factor, std::uint32_t addend = 0) {
    std::uint64_t carry = addend;
    for (unsigned i = 0; i < size_; ++i, carry >>= 32U) {
      carry += std::uint64_t{limbs_[i]} * factor;
      limbs_[i] = static_cast<std::uint32_t>(carry);
    }
    if (carry != 0) limbs_[size_++] = static_cast<std::uint32_t>(carry);
  }

  // Returns the remainder.
  HOST_DEVICE OUT_OF_LINE std::uint32_t divide(std::uint32_t divisor) {
    std::uint64_t rest = 0;
    for (unsigned i = size_; i-- > 0; rest %= divisor) {
      rest = rest << 32U | limbs_[i];
      limbs_[i] = static_cast<std::uint32_t>(rest / divisor);
    }
    if (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
    return static_cast<std::uint32_t>(rest);
  }

  [[nodiscard]] HOST_DEVICE Uint128 low_bits() const {
    return Uint128{limb(3) << 32U | limb(2)} << 64U | limb(1) << 32U | limb(0);
  }

  // Both scalings do nothing for a power below one.
  HOST_DEVICE OUT_OF_LINE void scale_by_ten(int power) {
    for (; power >= 9; power -= 9) multiply_add(1'000'000'000);
    for (; power > 0; --power) multiply_add(10);
  }

  HOST_DEVICE OUT_OF_LINE void scale_by_two(int power) {
    for (; power > 0; power -= 31) multiply_add(1U << static_cast<unsigned>(lesser(power, 31)));
  }

  HOST_DEVICE OUT_OF_LINE void add(const BigUint& other) {
    std::uint64_t carry = 0;
    unsigned i = 0;
    for (; i < size_ || i < other.size_ || carry != 0; ++i, carry >>= 32U) {
      carry += limb(i) + other.limb(i);
      limbs_[i] = static_cast<std::uint32_t>(carry);
    }
    size_ = i;
  }

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE int compare(const BigUint& other) const {
    if (size_ != other.size_) return three_way(size_, other.size_);
    for (unsigned i = size_; i-- > 0;) {
      if (limbs_[i] != other.limbs_[i]) return three_way(limbs_[i], other.limbs_[i]);
    }
    return 0;
  }

  // Subtracts `other` unless it is larger, and tells which.
  HOST_DEVICE OUT_OF_LINE bool try_subtract(const BigUint& other) {
    if (compare(other) < 0) return false;
    std::uint64_t borrow = 0;
    for (unsigned i = 0; i < size_; ++i) {
      const std::uint64_t difference = limb(i) - other.limb(i) - borrow;
      limbs_[i] = static_cast<std::uint32_t>(difference);
      borrow = difference >> 63U;
    }
    while (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
    return true;
  }

 private:
  [[nodiscard]] HOST_DEVICE std::uint64_t limb(unsigned i) const { return i < size_ ? limbs_[i] : 0; }

  Array<std::uint32_t, Limbs> limbs_;
  unsigned size_ = 0;
};

}  // namespace millrace
