// A hash set of row numbers that many threads fill at once. The first row to arrive with a key represents it.
//
// Which row that is may differ from run to run, and no result may depend on it.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/operators/table.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/program.hpp"

namespace millrace {

inline constexpr Row no_row = ~0U;
inline constexpr std::uint32_t cached_slots = 1U << 15U;  // About as many as stay in a core's cache.

HOST_DEVICE inline std::uint32_t hash_words(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
  return finish_hash(hash_block(0, {a | (std::uint64_t{b} << 32U), c | (std::uint64_t{d} << 32U)}));
}

// Some positions of a triple or quad, with 0 in the others, and a segment.
struct TripleKey {
  TermId subject = unbound;
  TermId predicate = unbound;
  TermId object = unbound;
  TermId graph = unbound;
  std::uint32_t segment = 0;

  [[nodiscard]] HOST_DEVICE std::uint32_t hash() const {
    return hash_words(subject, predicate, object, segment + (graph * 0x9E3779B1U));
  }
  HOST_DEVICE bool operator==(const TripleKey& other) const {
    return ((subject ^ other.subject) | (predicate ^ other.predicate) | (object ^ other.object) |
            (graph ^ other.graph) | (segment ^ other.segment)) == 0;
  }
};

// With these, all evaluations are in one segment.
inline constexpr std::uint32_t single_segment_bits = 31;

// Gives each row of a table of triples or quads its key.
struct KeyOfTriple {
  TableView table;
  PositionSet positions = 0;
  std::uint32_t segment_bits = 0;

  [[nodiscard]] HOST_DEVICE TermId part(unsigned position, Row row) const {
    return (positions >> position & 1U) != 0 ? table.at(position, row) : unbound;
  }
  HOST_DEVICE IN_LINE TripleKey operator()(Row row) const {
    const std::uint32_t segment = segment_bits == single_segment_bits ? 0 : table.interval(row).begin >> segment_bits;
    return {part(0, row), part(1, row), part(2, row), part(3, row), segment};
  }
};

// Gives each row of any table a key: some columns, and its segment. Keys of two tables compare if they are as long.
struct KeyOfRow {
  TableView table;
  std::uint32_t columns = 0;
  std::uint32_t segment_bits = 0;
  const std::uint32_t* numbers = nullptr;  // Of the columns; null for the first ones.

  struct Key {
    const KeyOfRow& of;
    Row row;

    [[nodiscard]] HOST_DEVICE std::uint32_t segment() const { return of.table.interval(row).begin >> of.segment_bits; }
    HOST_DEVICE TermId operator[](std::uint32_t i) const {
      return of.table.at(of.numbers == nullptr ? i : of.numbers[i], row);
    }

    [[nodiscard]] HOST_DEVICE IN_LINE std::uint32_t hash() const {
      std::uint64_t state = segment();
      for (std::uint32_t i = 0; i < of.columns; ++i) state = hash_block(state, {(*this)[i], 0});
      return finish_hash(hash_block(state, {0, 0}));
    }

    HOST_DEVICE bool operator==(const Key& other) const {
      for (std::uint32_t i = 0; i < of.columns; ++i) {
        if ((*this)[i] != other[i]) return false;
      }
      return segment() == other.segment();
    }
  };

  HOST_DEVICE Key operator()(Row row) const { return {*this, row}; }
};

struct KeepAll {
  HOST_DEVICE bool operator()(Row /*row*/) const { return true; }
};

// A slot is 0 where it is free. Any other has a row's number plus one in the bits of `mask`, and that row's hash in the
// rest, so a probe rarely reads a row with another key.
template <class KeyOf>
struct RowSet {
  KeyOf key_of;
  std::uint32_t* slots = nullptr;
  std::uint32_t mask = 0;

  // Returns the key's representative. Inserting a row again changes nothing.
  [[nodiscard]] HOST_DEVICE IN_LINE Row insert(Row row) const {
    const auto key = key_of(row);
    const std::uint32_t hash = key.hash();
    for (std::uint32_t slot = hash & mask;; slot = (slot + 1) & mask) {
      std::uint32_t held = slots[slot];  // A slot that is taken never changes, so a hot key needs no atomic.
      if (held == 0) held = compare_and_swap(&slots[slot], 0, (hash & ~mask) | (row + 1));
      if (held == 0) return row;
      if ((held ^ hash) <= mask && key_of(row_in(held)) == key) return row_in(held);
    }
  }

  // The key's representative, or no_row. Not for use while rows are being inserted.
  template <class Key>
  [[nodiscard]] HOST_DEVICE IN_LINE Row find(const Key& key) const {
    return find(key, key.hash());
  }

  template <class Key>
  [[nodiscard]] HOST_DEVICE IN_LINE Row find(const Key& key, std::uint32_t hash) const {
    for (std::uint32_t slot = hash & mask;; slot = (slot + 1) & mask) {
      const std::uint32_t held = slots[slot];
      if (held == 0) return no_row;
      if ((held ^ hash) <= mask && key_of(row_in(held)) == key) return row_in(held);
    }
  }

  // The first row that find() would compare, or no_row.
  [[nodiscard]] Row likely_row(std::uint32_t hash) const {
    for (std::uint32_t slot = hash & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
      if ((slots[slot] ^ hash) <= mask) return row_in(slots[slot]);
    }
    return no_row;
  }

  // For a loop over `rows` that is at `row`, and will come here with key_at(row) of each. A CPU core would wait for
  // each slot of a set that outgrows its cache, so this starts fetching that of a later row.
  template <class KeyAt>
  HOST_DEVICE void look_ahead([[maybe_unused]] const KeyAt& key_at, [[maybe_unused]] Extent rows,
                              [[maybe_unused]] Row row) const {
#ifndef __CUDA_ARCH__
    constexpr Row distance = 16;
    if (mask >= cached_slots && row + distance < rows.size()) prefetch(&slots[key_at(row + distance).hash() & mask]);
#endif
  }

  [[nodiscard]] HOST_DEVICE Row row_in(std::uint32_t held) const { return (held & mask) - 1; }
};

// A mispredicted probe costs a CPU more than clearing a cache-sized table does, so small tables are sparse.
inline std::uint32_t slots_for(Row rows) {
  const std::uint64_t sparse = std::min<std::uint64_t>(std::uint64_t{rows} * 6, cached_slots);
  return static_cast<std::uint32_t>(std::bit_ceil(std::max(sparse, (std::uint64_t{rows} * 3 / 2) + 1)));
}

template <class KeyOf>
struct OwnedRowSet {
  Buffer<std::uint32_t> slots;
  RowSet<KeyOf> view;
};

// An empty set with room for `most` rows of the key's table, or for all. A slot must hold the number of any.
template <class Exec, class KeyOf>
OwnedRowSet<KeyOf> make_row_set(Exec& exec, const KeyOf& key_of, Row most = most_rows) {
  const Row rows = key_of.table.extent.most;
  const std::uint32_t size = std::max(slots_for(std::min(most, rows)), std::bit_ceil(rows + 1));
  OwnedRowSet<KeyOf> set{zeroed<std::uint32_t>(exec, size)};
  set.view = {key_of, set.slots.data(), size - 1};
  return set;
}

}  // namespace millrace
