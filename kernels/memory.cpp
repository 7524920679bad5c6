#include "kernels/memory.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "kernels/interruption.hpp"

namespace millrace {
namespace {

// With slack, a free block serves any size down to a quarter of its own, and a new one is made larger than was asked.
constexpr std::size_t widest_fit = 4;
constexpr std::size_t small_bytes = std::size_t{1} << 20U;  // Such a block serves any size that it holds.
constexpr std::size_t most_slack_bytes = std::size_t{4} << 20U;
constexpr std::uint64_t share_with_slack = 4;  // Slack is made only in the first quarter of a budget.

}  // namespace

bool Budget::try_take(std::uint64_t bytes) {
  std::uint64_t used = used_;
  do {
    if (bytes > limit_ - used) return false;
  } while (!used_.compare_exchange_weak(used, used + bytes));
  for (std::uint64_t peak = peak_; peak < used + bytes && !peak_.compare_exchange_weak(peak, used + bytes);) {
  }
  return true;
}

// Rounding would hide small overruns from memory checkers, so tests turn it off.
Pool::Pool(Budget& budget, Allocator allocator)
    : budget_(budget),
      allocator_(allocator),
      exact_(std::getenv("MILLRACE_EXACT_ALLOCATIONS") != nullptr),
      keeps_slack_(allocator.is_slow && !exact_) {}

std::size_t Pool::rounded(std::size_t bytes) const {
  if (exact_) return bytes;
  if (bytes <= small_bytes) return std::bit_ceil(std::max<std::size_t>(bytes, 256));
  const std::size_t step = std::bit_floor(bytes) / 4;
  return (bytes + step - 1) / step * step;
}

void* Pool::allocate(std::size_t bytes) {
  if (!budget_.try_take(bytes)) return nullptr;
  void* block = allocator_.allocate(bytes);
  if (block == nullptr) budget_.give_back(bytes);
  return block;
}

void* Pool::take_free(std::size_t bytes) {
  const std::size_t largest = keeps_slack_ ? std::max(bytes * widest_fit, small_bytes) : bytes;
  for (auto shelf = shelves_.lower_bound(bytes); shelf != shelves_.end() && shelf->first <= largest; ++shelf) {
    std::vector<void*>& free = shelf->second.free;
    if (free.empty()) continue;
    void* const block = free.back();
    free.pop_back();
    return block;
  }
  return nullptr;
}

void* Pool::take(std::size_t bytes) {
  Interruption::check();
  bytes = rounded(bytes);
  if (void* const block = take_free(bytes)) return block;
  const bool has_plenty = keeps_slack_ && budget_.used() + bytes < budget_.limit() / share_with_slack;
  std::size_t size = has_plenty ? rounded(bytes + std::min(bytes, most_slack_bytes)) : bytes;
  void* block = allocate(size);
  if (block == nullptr) {
    if (when_short_) when_short_();
    trim();
    block = allocate(size = bytes);
  }
  if (block == nullptr) throw OutOfMemory(budget_.used() + bytes);
  Shelf& shelf = shelves_[size];
  shelf.free.reserve(std::bit_ceil(++shelf.blocks));
  if (keeps_slack_) sizes_[block] = size;
  return block;
}

void Pool::put_back(void* block, std::size_t bytes) noexcept {
  shelves_.find(keeps_slack_ ? sizes_.find(block)->second : rounded(bytes))->second.free.push_back(block);
}

void Pool::rest() noexcept {
  if (!exact_) return;
  trim();
  std::erase_if(shelves_, [](const auto& entry) { return entry.second.blocks == 0; });
}

void Pool::trim() noexcept {
  for (auto& [bytes, shelf] : shelves_) {
    for (void* block : shelf.free) {
      sizes_.erase(block);
      allocator_.release(block);
    }
    budget_.give_back(bytes * shelf.free.size());
    shelf.blocks -= shelf.free.size();
    shelf.free.clear();
  }
}

}  // namespace millrace
