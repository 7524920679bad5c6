// Gives ids to the values that a query computes. A value whose canonical spelling is already a term gets that term's
// id, so it joins and groups with data like any other.
#pragma once

#include "kernels/operators/row_set.hpp"
#include "kernels/operators/sizer.hpp"
#include "kernels/values/value.hpp"

namespace millrace {

// New terms are added in two kernels, so that no thread reads bytes that another is still writing. The first stores
// each row's term under a provisional id; the second settles on one id for each spelling.
struct TermAdder {
  BatchTerms terms;
  TermBlock* blocks;
  TermEntry* entries;
  std::uint32_t* slots;
  Count* count;

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE TermId propose(const Value& value) const {
    if (value.term != unbound || value.is_error()) return value.term;
    ComputedText text;
    const Spelling spelling = spell(value, text);
    if (const TermId known = terms.find(spelling); known != unbound) return known;
    const auto number = static_cast<std::uint32_t>(atomic_add<Count>(count, 1));
    const std::uint32_t block = number * computed_blocks;
    for (unsigned i = 0; i < computed_blocks; ++i) blocks[block + i] = text[i];
    entries[number] = {block, spelling.size, spelling.hash};
    return terms.computed.first + number;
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

template <class Exec>
class ComputedTerms {
 public:
  ComputedTerms(Exec& exec, Sizer<Exec>& sizer, const TermsView& kb, const TermsView& stream)
      : exec_(exec), sizer_(sizer), count_(sizer.counter()), terms_{kb, stream, {.first = stream.end()}} {}

  // Stale after the next fill().
  [[nodiscard]] const BatchTerms& terms() const { return terms_; }
  [[nodiscard]] Extent extent() const { return {static_cast<Row>(most_), count_}; }

  // Stores the term for value_at(row) in column[row].
  template <class ValueAt>
  void fill(Extent rows, TermId* column, const ValueAt& value_at) {
    make_room(rows.most);
    const TermAdder adder = this->adder();
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) { column[row] = adder.propose(value_at(adder.terms, row)); });
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) { column[row] = adder.settle(column[row]); });
  }

  // Public only because nvcc wants that of functions that hold a kernel.
  void make_room(Row more) {
    if (sizer_.sizing() != Sizing::trust) most_ = sizer_.read(count_);
    const Extent held = extent();
    most_ += more;
    if (most_ <= entries_.size()) return;
    if (most_ > most_rows / computed_blocks) throw OutOfMemory(most_ * sizeof(ComputedText));
    const std::size_t capacity =
        std::max(most_, std::min<std::size_t>(entries_.size() * 2, most_rows / computed_blocks));
    const TermsView old = terms_.computed;
    const auto old_blocks = std::exchange(blocks_, Buffer<TermBlock>(exec_.pool(), capacity * computed_blocks));
    const auto old_entries = std::exchange(entries_, Buffer<TermEntry>(exec_.pool(), capacity));
    const auto old_slots = std::exchange(slots_, zeroed<std::uint32_t>(exec_, slots_for(static_cast<Row>(capacity))));
    terms_.computed = {.blocks = blocks_.data(),
                       .entries = entries_.data(),
                       .slots = slots_.data(),
                       .slot_count = static_cast<std::uint32_t>(slots_.size()),
                       .first = old.first};
    const TermAdder adder = this->adder();
    exec_.for_each(held, [=] HOST_DEVICE(Row number) {
      adder.entries[number] = old.entries[number];
      for (unsigned i = number * computed_blocks; i < (number + 1) * computed_blocks; ++i)
        adder.blocks[i] = old.blocks[i];
    });
    exec_.for_each(Extent{old.slot_count}, [=] HOST_DEVICE(Row slot) {
      if (old.slots[slot] != 0)
        static_cast<void>(adder.settle(old.first + (old.slots[slot] & (old.slot_count - 1)) - 1));
    });
  }

 private:
  [[nodiscard]] TermAdder adder() const { return {terms_, blocks_.data(), entries_.data(), slots_.data(), count_}; }

  Exec& exec_;
  Sizer<Exec>& sizer_;
  Count* count_;
  BatchTerms terms_;
  std::size_t most_ = 0;
  Buffer<TermBlock> blocks_;
  Buffer<TermEntry> entries_;
  Buffer<std::uint32_t> slots_;
};

}  // namespace millrace
