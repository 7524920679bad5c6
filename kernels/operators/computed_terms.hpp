// Gives ids to the values that a query computes. A value whose canonical spelling is already a term gets that term's
// id, so it joins and groups with data like any other.
#pragma once

#include <span>
#include <vector>

#include "kernels/operators/row_set.hpp"
#include "kernels/operators/sizer.hpp"
#include "kernels/values/canonical.hpp"
#include "kernels/values/spelling_writer.hpp"

namespace millrace {

// New terms are added in two kernels, so that no thread reads bytes that another is still writing. The first stores
// each row's term under a provisional id; the second settles on one id for each spelling.
struct TermAdder {
  BatchTerms terms;
  TermBlock* blocks;
  TermEntry* entries;
  std::uint32_t* slots;
  Count* count;
  Count* block_count;

  [[nodiscard]] HOST_DEVICE TermBlock* take_blocks(std::uint32_t bytes) const {
    return blocks + atomic_add<Count>(block_count, blocks_for(bytes));
  }

  // For a spelling that lies in `blocks`.
  [[nodiscard]] HOST_DEVICE TermId adopt(const Spelling& spelling) const {
    const auto number = static_cast<std::uint32_t>(atomic_add<Count>(count, 1));
    entries[number] = {static_cast<std::uint32_t>(spelling.blocks - blocks), spelling.size, spelling.hash};
    return terms.computed.first + number;
  }

  [[nodiscard]] HOST_DEVICE TermId propose(const Spelling& spelling) const {
    if (const TermId known = terms.find(spelling); known != unbound) return known;
    TermBlock* const room = take_blocks(spelling.size);
    for (unsigned i = 0; i < blocks_for(spelling.size); ++i) room[i] = spelling.blocks[i];
    return adopt({room, spelling.size, spelling.hash});
  }

  // Not for an excerpt.
  [[nodiscard]] HOST_DEVICE OUT_OF_LINE TermId propose(const Value& value) const {
    if (value.term != unbound || value.is_error()) return value.term;
    ComputedText text;
    return propose(spell(value, text));
  }

  template <class Write>
  [[nodiscard]] HOST_DEVICE TermId propose(const Write& write, Row row, std::uint32_t size) const {
    TermBlock* const room = take_blocks(size);
    room[blocks_for(size) - 1] = {0, 0};
    SpellingWriter out{reinterpret_cast<char*>(room)};
    write(terms, row, out);
    const Spelling spelling = Spelling::of(room, size);
    const TermId known = terms.find(spelling);
    return known != unbound ? known : adopt(spelling);
  }

  [[nodiscard]] HOST_DEVICE TermId settle(TermId proposed) const {
    const TermsView& computed = terms.computed;
    if (proposed < computed.first) return proposed;
    const Spelling spelling = computed[proposed];
    for (std::uint32_t slot = spelling.hash;; ++slot) {
      const std::uint32_t held = compare_and_swap(&slots[slot & (computed.slot_count - 1)], 0,
                                                  computed.slot_for(proposed - computed.first, spelling.hash));
      if (held == 0) return proposed;
      if (const TermId term = computed.match(held, spelling); term != unbound) return term;
    }
  }
};

// Terms are only ever appended. Its functions are public only because nvcc wants that of functions that hold a kernel.
template <class Exec>
class ComputedTerms {
 public:
  ComputedTerms(Exec& exec, Sizer<Exec>& sizer, const TermsView& kb, const TermsView& stream)
      : exec_(exec),
        sizer_(sizer),
        count_(sizer.counter()),
        block_count_(sizer.counter()),
        terms_{kb, stream, {.first = stream.end()}} {}

  // Stale after the next fill.
  [[nodiscard]] const BatchTerms& terms() const { return terms_; }
  [[nodiscard]] Extent extent() const { return {static_cast<Row>(most_), count_}; }
  [[nodiscard]] Extent block_extent() const { return {static_cast<Row>(most_blocks_), block_count_}; }

  // Stores in column[row] the term for value_at(terms, row), which gives a Value that is no excerpt.
  template <class ValueAt>
  void fill(Extent rows, TermId* column, const ValueAt& value_at) {
    fill(rows, column, value_at, std::uint64_t{rows.most} * scalar_blocks);
  }

  // Here it may give a Spelling instead. All of them together take at most `blocks`.
  template <class ValueAt>
  void fill(Extent rows, TermId* column, const ValueAt& value_at, std::uint64_t blocks) {
    const TermAdder adder = make_room(rows.most, blocks);
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) { column[row] = adder.propose(value_at(adder.terms, row)); });
    settle(rows, column);
  }

  // For spellings of any length. write(terms, row, SpellingWriter&) returns false to leave the row unbound.
  template <class Write>
  void fill_text(Extent rows, TermId* column, const Write& write) {
    const auto demand = sizer_.start_count();
    Count* const total = demand.total;
    const BatchTerms terms = terms_;
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) {
      SpellingWriter ruler;
      const std::uint64_t size = write(terms, row, ruler) ? ruler.size : 0;
      column[row] = static_cast<std::uint32_t>(size);
      atomic_add<Count>(total, size >> 31U == 0 ? blocks_for(column[row]) : Count{most_rows} + 1);
    });
    const Row room = sizer_.room_for(demand);
    const TermAdder adder = make_room(rows.most, room);
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) {
      column[row] = column[row] == 0 || *total > room ? unbound : adder.propose(write, row, column[row]);
    });
    settle(rows, column);
  }

  // Gives the id of each entry.
  Buffer<TermId> add_from_host(std::span<const TermEntry> entries, std::span<const TermBlock> blocks) {
    Buffer<TermId> ids(exec_.pool(), entries.size());
    if (entries.empty()) return ids;
    const Uploaded<TermBlock> own_blocks = exec_.upload(blocks);
    const Uploaded<TermEntry> own_entries = exec_.upload(entries);
    const TermsView spellings{own_blocks.data, own_entries.data};
    fill(
        Extent{static_cast<Row>(ids.size())}, ids.data(),
        [=] HOST_DEVICE(const BatchTerms& /*terms*/, Row number) { return spellings.entry(number); }, blocks.size());
    return ids;
  }

  // Extends copies on the host to `count` entries and `block_count` blocks, once the executor has been waited for.
  void download(std::size_t count, std::vector<TermEntry>& entries, std::size_t block_count,
                std::vector<TermBlock>& blocks) {
    download_rest(entries_.data(), count, entries);
    download_rest(blocks_.data(), block_count, blocks);
  }

  // Gives size 0 to each entry for whose spelling another was settled on.
  void blank_out_repeats() {
    const TermsView computed = terms_.computed;
    TermEntry* const entries = entries_.data();
    exec_.for_each(extent(), [=] HOST_DEVICE(Row number) {
      if (computed.find(computed.entry(number)) != computed.first + number) entries[number].size = 0;
    });
  }

  void settle(Extent rows, TermId* column) {
    const TermAdder adder = this->adder();
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) { column[row] = adder.settle(column[row]); });
  }

  TermAdder make_room(Row terms, std::uint64_t blocks) {
    if (sizer_.sizing() != Sizing::trust) {
      exec_.download(count_, 1, &most_);
      exec_.download(block_count_, 1, &most_blocks_);
      exec_.wait();
    }
    if (most_ + terms > most_rows || most_blocks_ + blocks > most_rows) {
      throw OutOfMemory((most_blocks_ + blocks) * sizeof(TermBlock));
    }
    if (most_blocks_ + blocks > blocks_.size()) terms_.computed.blocks = grow(blocks_, block_extent(), blocks);
    if (most_ + terms > entries_.size()) {
      terms_.computed.entries = grow(entries_, extent(), terms);
      rehash();
    }
    most_ += terms;
    most_blocks_ += blocks;
    return adder();
  }

  template <class T>
  const T* grow(Buffer<T>& buffer, Extent held, std::size_t more) {
    const std::size_t capacity = std::max(held.most + more, std::min<std::size_t>(buffer.size() * 2, most_rows));
    const Buffer<T> old = std::exchange(buffer, Buffer<T>(exec_.pool(), capacity));
    const T* const from = old.data();
    T* const to = buffer.data();
    exec_.for_each(held, [=] HOST_DEVICE(Row item) { to[item] = from[item]; });
    return to;
  }

  void rehash() {
    const TermsView old = terms_.computed;
    const auto old_slots =
        std::exchange(slots_, zeroed<std::uint32_t>(exec_, slots_for(static_cast<Row>(entries_.size()))));
    terms_.computed.slots = slots_.data();
    terms_.computed.slot_count = static_cast<std::uint32_t>(slots_.size());
    const TermAdder adder = this->adder();
    exec_.for_each(Extent{old.slot_count}, [=] HOST_DEVICE(Row slot) {
      if (old.slots[slot] != 0)
        static_cast<void>(adder.settle(old.first + (old.slots[slot] & (old.slot_count - 1)) - 1));
    });
  }

 private:
  [[nodiscard]] TermAdder adder() const {
    return {terms_, blocks_.data(), entries_.data(), slots_.data(), count_, block_count_};
  }

  template <class T>
  void download_rest(const T* items, std::size_t count, std::vector<T>& copy) {
    const std::size_t held = copy.size();
    copy.resize(count);
    if (count > held) exec_.download(items + held, count - held, &copy[held]);
  }

  Exec& exec_;
  Sizer<Exec>& sizer_;
  Count* count_;
  Count* block_count_;
  BatchTerms terms_;
  Count most_ = 0;
  Count most_blocks_ = 0;
  Buffer<TermBlock> blocks_;
  Buffer<TermEntry> entries_;
  Buffer<std::uint32_t> slots_;
};

}  // namespace millrace
