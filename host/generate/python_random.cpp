#include "host/generate/python_random.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace millrace {
namespace {

// A seed sequence that yields the state which the Mersenne Twister's reference init_by_array derives from a key.
// The key is the seed's 32-bit words, the lowest first.
struct KeySeeding {
  using result_type = std::uint32_t;

  template <class Iterator>
  void generate(Iterator out, Iterator /*end*/) const {
    constexpr std::uint32_t size = std::mt19937::state_size;
    const std::array key{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)};
    const std::uint32_t key_size = key[1] == 0 ? 1 : 2;

    std::array<std::uint32_t, size> state{19650218U};
    const auto folded = [&](std::uint32_t i) { return state[i - 1] ^ (state[i - 1] >> 30U); };
    for (std::uint32_t i = 1; i < size; ++i) state[i] = (1812433253U * folded(i)) + i;

    std::uint32_t i = 1;
    const auto store = [&](std::uint32_t word) {
      state[i] = word;
      if (++i < size) return;
      state[0] = word;
      i = 1;
    };
    for (std::uint32_t n = 0; n < size; ++n) {
      store((state[i] ^ (folded(i) * 1664525U)) + key[n % key_size] + (n % key_size));
    }
    for (std::uint32_t n = 1; n < size; ++n) store((state[i] ^ (folded(i) * 1566083941U)) - i);
    state[0] = 0x80000000U;
    std::ranges::copy(state, out);
  }

  std::uint64_t seed;
};

std::mt19937 seeded_twister(std::uint64_t seed) {
  KeySeeding seeding{seed};
  return std::mt19937(seeding);
}

}  // namespace

PythonRandom::PythonRandom(std::uint64_t seed) : twister_(seeded_twister(seed)) {}

double PythonRandom::uniform() {
  const std::uint64_t high = bits(27);
  return static_cast<double>((high << 26U) | bits(26)) * 0x1p-53;
}

std::uint64_t PythonRandom::bits(unsigned count) {
  const std::uint64_t low = twister_();
  return count <= 32 ? low >> (32 - count) : low | ((std::uint64_t{twister_()} >> (64 - count)) << 32U);
}

std::uint64_t PythonRandom::below(std::uint64_t count) {
  const auto width = static_cast<unsigned>(std::bit_width(count));
  std::uint64_t value = bits(width);
  while (value >= count) value = bits(width);
  return value;
}

std::size_t PythonRandom::weighted(std::initializer_list<int> weights) {
  const double point = uniform() * std::accumulate(weights.begin(), weights.end(), 0);
  std::size_t index = 0;
  int reached = 0;
  for (const int weight : weights) {
    reached += weight;
    if (point < reached) return index;
    ++index;
  }
  return weights.size() - 1;
}

std::vector<std::uint64_t> PythonRandom::sample(std::uint64_t count, std::size_t size) {
  std::vector<std::uint64_t> chosen;
  while (chosen.size() < size) {
    const std::uint64_t value = below(count);
    if (std::ranges::find(chosen, value) == chosen.end()) chosen.push_back(value);
  }
  return chosen;
}

double PythonRandom::gauss(double mean, double deviation) {
  if (const auto spare = std::exchange(spare_gauss_, std::nullopt)) return mean + (*spare * deviation);
  const double angle = uniform() * (2 * std::numbers::pi);
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  spare_gauss_ = std::sin(angle) * radius;
  return mean + (std::cos(angle) * radius * deviation);
}

}  // namespace millrace
