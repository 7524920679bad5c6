#include "kernels/memory.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace millrace {
namespace {

int allocations = 0;

void* counted_malloc(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}

TEST(Pool, ReusesBlocksAndKeepsWithinItsBudget) {
  Budget budget(4096);
  Pool pool(budget, {&counted_malloc, &std::free});
  for (int i = 0; i < 5; ++i) const Buffer<char> buffer(pool, 2048);
  EXPECT_EQ(allocations, 1);

  const Buffer<char> whole(pool, 4096);  // It fits only once the idle block is given back.
  EXPECT_EQ(budget.used(), 4096U);
  EXPECT_THROW(Buffer<char>(pool, 1), OutOfMemory);
  EXPECT_EQ(budget.peak(), 4096U);
}

}  // namespace
}  // namespace millrace
