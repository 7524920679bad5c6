// Calls a function that only the host has, once for each distinct list of arguments. That waits for a device twice.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/expression.hpp"
#include "kernels/operators/computed_terms.hpp"

namespace millrace {

// The arguments of a staged call, for each row of `table`. It also serves as the key of a RowSet.
struct ArgumentLists {
  TableView table;
  const Value* values = nullptr;
  std::uint32_t arity = 0;

  struct List {
    const Value* values;
    std::uint32_t size;

    [[nodiscard]] HOST_DEVICE static TermBlock low_half(const Value& value) { return bits_as<TermBlock>(value.exact); }
    [[nodiscard]] HOST_DEVICE static TermBlock high_half(const Value& value) {
      const Array<std::uint16_t, 2> type{
          static_cast<std::uint16_t>((static_cast<unsigned>(value.kind) * 256) + value.scale),
          static_cast<std::uint16_t>(value.zone)};
      return {bits_as<std::uint64_t>(value.inexact), std::uint64_t{value.term} << 32U | bits_as<std::uint32_t>(type)};
    }

    [[nodiscard]] HOST_DEVICE bool has_error() const {
      for (std::uint32_t i = 0; i < size; ++i) {
        if (values[i].is_error()) return true;
      }
      return false;
    }

    [[nodiscard]] HOST_DEVICE std::uint32_t hash() const {
      std::uint64_t state = 0;
      for (std::uint32_t i = 0; i < size; ++i) {
        state = hash_block(hash_block(state, low_half(values[i])), high_half(values[i]));
      }
      return finish_hash(state);
    }

    HOST_DEVICE bool operator==(const List& other) const {
      for (std::uint32_t i = 0; i < size; ++i) {
        const TermBlock ours = high_half(values[i]);
        const TermBlock theirs = high_half(other.values[i]);
        if (values[i].exact != other.values[i].exact || ours.low != theirs.low || ours.high != theirs.high)
          return false;
      }
      return true;
    }
  };

  HOST_DEVICE List operator()(Row row) const { return {values + (std::size_t{row} * arity), arity}; }
};

// Its functions are public only because nvcc wants that of functions that hold a kernel.
template <class Exec>
class HostCalls {
 public:
  // `kb` and `stream` are in the host's memory.
  HostCalls(Exec& exec, Sizer<Exec>& sizer, ComputedTerms<Exec>& computed, const TermsView& kb, const TermsView& stream)
      : exec_(exec), sizer_(sizer), computed_(computed), terms_{kb, stream, {}} {}

  void call(const HostFunction& function, const ArgumentLists& arguments, Value* results) {
    const Extent rows = arguments.table.extent;
    const Lists lists = find_distinct(arguments);
    const Answers answers = answer(function, fetch(lists, arguments.arity), arguments.arity);
    const Buffer<TermId> new_terms = computed_.add_from_host(answers.entries, answers.blocks);
    const Uploaded<Value> uploaded = exec_.upload(std::span(answers.values));
    const Value* const values = uploaded.data;
    const TermId* const ids = new_terms.data();
    const Row* const representatives = lists.representatives.data();
    const Row* const numbers = lists.numbers.data();
    const BatchTerms terms = computed_.terms();
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) {
      const Value value = representatives[row] == no_row ? Value{} : values[numbers[representatives[row]]];
      results[row] = value.is_error() && value.term != unbound ? value_of(terms, ids[value.term - 1]) : value;
    });
  }

  struct Lists {
    Buffer<Row> representatives;  // By row; no_row where an argument is an error.
    Buffer<Row> numbers;          // By representative: its place among the distinct lists.
    Buffer<Value> distinct;
    Count* count = nullptr;
  };

  // By distinct list. A new term stands as an error whose `term` counts the entries, from 1.
  struct Answers {
    std::vector<Value> values;
    std::vector<TermEntry> entries;
    std::vector<TermBlock> blocks;
  };

  Lists find_distinct(const ArgumentLists& arguments) {
    const Extent rows = arguments.table.extent;
    Lists lists{Buffer<Row>(exec_.pool(), rows.most), Buffer<Row>(exec_.pool(), rows.most),
                Buffer<Value>(exec_.pool(), std::size_t{rows.most} * arguments.arity), sizer_.counter()};
    const auto owned_set = make_row_set(exec_, arguments);
    const RowSet<ArgumentLists> set = owned_set.view;
    Row* const representatives = lists.representatives.data();
    Row* const numbers = lists.numbers.data();
    Value* const distinct = lists.distinct.data();
    Count* const count = lists.count;
    exec_.for_each(rows, [=] HOST_DEVICE(Row row) {
      const ArgumentLists::List list = set.key_of(row);
      representatives[row] = list.has_error() ? no_row : set.insert(row);
      if (representatives[row] != row) return;
      numbers[row] = static_cast<Row>(atomic_add<Count>(count, 1));
      for (std::uint32_t i = 0; i < list.size; ++i)
        distinct[(std::size_t{numbers[row]} * list.size) + i] = list.values[i];
    });
    return lists;
  }

 private:
  // Brings the distinct lists to the host, and the computed terms that they may name.
  std::span<const Value> fetch(const Lists& lists, std::uint32_t arity) {
    terms_.computed = computed_.terms().computed;
    if constexpr (Exec::on_device) {
      exec_.download(computed_.extent().count, 1, &term_count_);
      exec_.download(computed_.block_extent().count, 1, &block_count_);
      arguments_.resize(sizer_.read(lists.count) * arity);
      if (arguments_.empty()) return {};
      exec_.download(lists.distinct.data(), arguments_.size(), arguments_.data());
      computed_.download(term_count_, entries_, block_count_, blocks_);
      exec_.wait();
      terms_.computed = {.blocks = blocks_.data(), .entries = entries_.data(), .first = terms_.computed.first};
      return arguments_;
    } else {
      return {lists.distinct.data(), static_cast<std::size_t>(*lists.count * arity)};
    }
  }

  Answers answer(const HostFunction& function, std::span<const Value> arguments, std::uint32_t arity) const {
    Answers answers;
    answers.values.reserve(arguments.size() / arity);
    for (std::size_t first = 0; first < arguments.size(); first += arity) {
      const HostResult result = function(terms_, arguments.subspan(first, arity));
      if (const auto* spelling = std::get_if<std::string>(&result)) {
        append(answers, *spelling);
        answers.values.push_back({.term = static_cast<TermId>(answers.entries.size())});
      } else {
        answers.values.push_back(std::get<Value>(result));
      }
    }
    return answers;
  }

  void append(Answers& answers, const std::string& spelling) const {
    const std::size_t block = answers.blocks.size();
    const std::uint64_t bytes = (block * sizeof(TermBlock)) + spelling.size();
    if (bytes > exec_.pool().budget().limit() || block > most_rows || spelling.size() >> 31U != 0)
      throw OutOfMemory(bytes);
    const auto size = static_cast<std::uint32_t>(spelling.size());
    answers.blocks.resize(block + blocks_for(size));
    std::ranges::copy(spelling, reinterpret_cast<char*>(&answers.blocks[block]));
    answers.entries.push_back(
        {static_cast<std::uint32_t>(block), size, Spelling::of(&answers.blocks[block], size).hash});
  }

  Exec& exec_;
  Sizer<Exec>& sizer_;
  ComputedTerms<Exec>& computed_;
  BatchTerms terms_;

  // Copies of what a device holds.
  Count term_count_ = 0;
  Count block_count_ = 0;
  std::vector<Value> arguments_;
  std::vector<TermEntry> entries_;
  std::vector<TermBlock> blocks_;
};

}  // namespace millrace
