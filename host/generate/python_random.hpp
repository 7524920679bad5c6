// The draws of Python's random.Random: the same Mersenne Twister, seeded and consumed in the same way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <vector>

namespace millrace {

class PythonRandom {
 public:
  explicit PythonRandom(std::uint64_t seed);

  // random(): in [0, 1).
  double uniform();
  // randrange(count), and the index that choice() takes. `count` is positive.
  std::uint64_t below(std::uint64_t count);
  // randint(low, high): both ends included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) { return low + below(high - low + 1); }
  // The index that choices() takes.
  std::size_t weighted(std::initializer_list<int> weights);
  // sample(range(count), size), for a size of at most 5 and a count above 21: Python has other methods for the rest.
  std::vector<std::uint64_t> sample(std::uint64_t count, std::size_t size);
  double gauss(double mean, double deviation);

 private:
  std::uint64_t bits(unsigned count);

  std::mt19937 twister_;
  std::optional<double> spare_gauss_;
};

}  // namespace millrace
