// What lets one source serve both back ends: function markers, wide integers and atomics.
//
// The CPU back end gives each batch to one thread, so its "atomics" are plain reads and writes.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

// For large device functions with many callers: inlining them multiplies build time and registers.
#ifdef __CUDA_ARCH__
#define OUT_OF_LINE __noinline__
#else
#define OUT_OF_LINE
#endif

// For the small steps of inner loops. The CPU back end is one large file, where the compiler soon stops inlining.
#ifdef __CUDACC__
#define IN_LINE
#else
#define IN_LINE __attribute__((always_inline))
#endif

static_assert(__cplusplus >= 202002L, "Millrace is C++20, under nvcc too");

namespace millrace {

using Int128 = __int128;
using Uint128 = unsigned __int128;
using Count = unsigned long long;  // The 64-bit type that CUDA's atomics take.
using Nanoseconds = long long;     // Likewise, with a sign. A time counts from 1970.

// std::array, for code that also runs on the device.
template <class T, unsigned Size>
struct Array {
  T items[Size];  // NOLINT(modernize-avoid-c-arrays)
  HOST_DEVICE T& operator[](unsigned i) { return items[i]; }
  HOST_DEVICE const T& operator[](unsigned i) const { return items[i]; }
  HOST_DEVICE T* data() { return items; }
  [[nodiscard]] HOST_DEVICE const T* data() const { return items; }
};

template <class T>
HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// -1, 0 or 1.
template <class T>
HOST_DEVICE constexpr int three_way(T a, T b) {
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

template <class To, class From>
HOST_DEVICE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

HOST_DEVICE inline int bit_length(std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(static_cast<long long>(value));
#else
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
#endif
}

HOST_DEVICE inline int bit_length(Uint128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64U);
  return high != 0 ? 64 + bit_length(high) : bit_length(static_cast<std::uint64_t>(value));
}

// The two halves of a 128-bit product, combined: the mixing step of every hash here.
HOST_DEVICE inline std::uint64_t fold_product(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return (a * b) ^ __umul64hi(a, b);
#else
  const Uint128 product = Uint128{a} * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
#endif
}

// Returns the value before.
template <class T>
HOST_DEVICE T atomic_add(T* target, T amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(target, amount);
#else
  const T before = *target;
  *target = before + amount;
  return before;
#endif
}

// The lanes of a warp that count in one place do so with one atomic.
HOST_DEVICE inline void count_one(Count* counter) {
#ifdef __CUDA_ARCH__
  const unsigned alike = __match_any_sync(__activemask(), reinterpret_cast<Count>(counter));
  if (__ffs(static_cast<int>(alike)) - 1 == static_cast<int>(threadIdx.x % 32)) atomicAdd(counter, __popc(alike));
#else
  ++*counter;
#endif
}

HOST_DEVICE inline void atomic_max(std::uint32_t* target, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  if (*target < value) atomicMax(target, value);  // A stale read only costs the atomic that it might have saved.
#else
  *target = greater(*target, value);
#endif
}

HOST_DEVICE inline void atomic_min(Nanoseconds* target, Nanoseconds value) {
#ifdef __CUDA_ARCH__
  atomicMin(target, value);
#else
  *target = lesser(*target, value);
#endif
}

HOST_DEVICE inline void atomic_or(std::uint32_t* target, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  if ((*target & bits) != bits) atomicOr(target, bits);
#else
  *target |= bits;
#endif
}

// Returns the value before.
HOST_DEVICE inline std::uint32_t atomic_exchange(std::uint32_t* target, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicExch(target, value);
#else
  const std::uint32_t before = *target;
  *target = value;
  return before;
#endif
}

// Stores `desired` if the target holds `expected`. Returns the value before.
template <class T>
HOST_DEVICE T compare_and_swap(T* target, std::type_identity_t<T> expected, std::type_identity_t<T> desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(target, expected, desired);
#else
  const T before = *target;
  if (before == expected) *target = desired;
  return before;
#endif
}

}  // namespace millrace
