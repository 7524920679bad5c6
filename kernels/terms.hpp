// Terms as the operators see them: dense ids, and flat tables of their canonical N-Triples spellings.
//
// A spelling is stored in whole 16-byte blocks padded with zeros, so that hashing and comparing go a word at a time on
// both back ends. A term's kind is in its bytes, not in its id, so a new kind (a triple term) needs no new ids.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/portable.hpp"

namespace millrace {

using TermId = std::uint32_t;
inline constexpr TermId unbound = 0;
inline constexpr TermId most_terms = 1U << 30U;  // In one table.

struct alignas(16) TermBlock {
  std::uint64_t low;
  std::uint64_t high;
};

HOST_DEVICE constexpr std::uint32_t blocks_for(std::uint32_t bytes) { return (bytes + 15) / 16; }

HOST_DEVICE inline std::uint64_t hash_block(std::uint64_t state, TermBlock block) {
  return fold_product(block.low ^ 0x9E3779B97F4A7C15ULL, block.high ^ state ^ 0xD6E8FEB86659FD93ULL);
}

HOST_DEVICE inline std::uint32_t finish_hash(std::uint64_t state) {
  return static_cast<std::uint32_t>((state * 0x9E3779B97F4A7C15ULL) >> 32U);
}

// A spelling, borrowed from its table.
struct Spelling {
  const TermBlock* blocks;
  std::uint32_t size;
  std::uint32_t hash;

  [[nodiscard]] HOST_DEVICE const char* bytes() const { return reinterpret_cast<const char*>(blocks); }
  [[nodiscard]] std::string_view text() const { return {bytes(), size}; }

  HOST_DEVICE static Spelling of(const TermBlock* blocks, std::uint32_t size) {
    std::uint64_t state = size;
    for (std::uint32_t i = 0; i < blocks_for(size); ++i) state = hash_block(state, blocks[i]);
    return {blocks, size, finish_hash(state)};
  }

  HOST_DEVICE bool operator==(const Spelling& other) const {
    if (hash != other.hash || size != other.size) return false;
    for (std::uint32_t i = 0; i < blocks_for(size); ++i) {
      if (((blocks[i].low ^ other.blocks[i].low) | (blocks[i].high ^ other.blocks[i].high)) != 0) return false;
    }
    return true;
  }
};

struct TermEntry {
  std::uint32_t block;
  std::uint32_t size;
  std::uint32_t hash;
};

// The terms with ids from `first` on. `slots` is an open-addressed table in which 0 is free. Any other slot has an
// entry's number plus one in its low bits and that entry's hash in the rest, so a miss rarely reads an entry.
struct TermsView {
  const TermBlock* blocks = nullptr;
  const TermEntry* entries = nullptr;
  const std::uint32_t* slots = nullptr;
  std::uint32_t slot_count = 0;  // A power of two, or 0 for no table.
  std::uint32_t block_count = 0;
  std::uint32_t count = 0;
  TermId first = 1;

  [[nodiscard]] HOST_DEVICE TermId end() const { return first + count; }

  [[nodiscard]] HOST_DEVICE Spelling entry(std::uint32_t number) const {
    const TermEntry found = entries[number];
    return {blocks + found.block, found.size, found.hash};
  }

  HOST_DEVICE Spelling operator[](TermId id) const { return entry(id - first); }

  [[nodiscard]] HOST_DEVICE std::uint32_t slot_for(std::uint32_t number, std::uint32_t hash) const {
    return (hash & ~(slot_count - 1)) | (number + 1);
  }

  // The term in a slot that is not free, if it has this spelling.
  [[nodiscard]] HOST_DEVICE TermId match(std::uint32_t held, const Spelling& spelling) const {
    const std::uint32_t number = (held & (slot_count - 1)) - 1;
    return (held ^ spelling.hash) < slot_count && entry(number) == spelling ? first + number : unbound;
  }

  // Where it finds nothing, `slot` is the free one in which the spelling belongs.
  HOST_DEVICE TermId find(const Spelling& spelling, std::uint32_t& slot) const {
    for (slot = spelling.hash & (slot_count - 1); slots[slot] != 0; slot = (slot + 1) & (slot_count - 1)) {
      if (const TermId term = match(slots[slot], spelling); term != unbound) return term;
    }
    return unbound;
  }

  [[nodiscard]] HOST_DEVICE TermId find(const Spelling& spelling) const {
    std::uint32_t slot = 0;
    return slot_count == 0 ? unbound : find(spelling, slot);
  }
};

// Every term that a batch can meet. The three ranges of ids follow each other, and no spelling is in two of them.
struct BatchTerms {
  TermsView kb;
  TermsView stream;
  TermsView computed;

  HOST_DEVICE Spelling operator[](TermId id) const {
    if (id < stream.first) return kb[id];
    return id < computed.first ? stream[id] : computed[id];
  }

  [[nodiscard]] HOST_DEVICE TermId find(const Spelling& spelling) const {
    TermId id = kb.find(spelling);
    if (id == unbound) id = stream.find(spelling);
    return id == unbound ? computed.find(spelling) : id;
  }
};

}  // namespace millrace
