#include "host/reason/shared_keys.hpp"

#include <algorithm>
#include <bit>

#include "host/reason/equality_rules.hpp"
#include "host/reason/fact_rows.hpp"
#include "host/reason/selection.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

// Calls visit(earlier, row) for each row whose cells an earlier one has too.
template <class Visit>
void for_each_repeat(const Rows& rows, const Visit& visit) {
  const auto are_equal = [&](std::uint32_t one, std::uint32_t other) {
    std::uint32_t column = 0;
    while (column < rows.width && rows.column(column)[one] == rows.column(column)[other]) ++column;
    return column == rows.width;
  };
  constexpr std::uint32_t free = ~std::uint32_t{0};
  std::vector<std::uint32_t> slots(std::bit_ceil(std::size_t{rows.size} * 2), free);
  for (std::uint32_t row = 0; row < rows.size; ++row) {
    std::uint64_t state = 0;
    for (std::uint32_t column = 0; column < rows.width; ++column)
      state = hash_block(state, {rows.column(column)[row], column});
    std::size_t slot = finish_hash(state) & (slots.size() - 1);
    while (slots[slot] != free && !are_equal(slots[slot], row)) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == free) {
      slots[slot] = row;
    } else {
      visit(slots[slot], row);
    }
  }
}

}  // namespace

SharedKeys::SharedKeys(std::vector<Rule>& rules, Dictionary& terms) : read_(terms.intern(vocabulary::rdf_type)) {
  const auto pairs = [](const Rule& rule) { return rule.equality == EqualityRole::pairs; };
  for (const Rule& rule : rules) {
    if (!pairs(rule)) continue;
    Rule& side = sides_.emplace_back(one_side_of(rule));
    member_columns_.push_back(column_of(side, std::get<algebra::Variable>(side.head.front().subject)));
    add_reads(side, read_, terms);
  }
  std::erase_if(rules, pairs);
  if (!sides_.empty()) program_.emplace(pointers_to(sides_), FactsOf::kb, Yield::instances, terms);
}

void SharedKeys::plan(const Partition& kb, bool optimize) {
  if (program_) program_->plan(kb, optimize);
}

Equalities SharedKeys::find(const Rows& facts, Dictionary& new_terms, const Solve& solve) const {
  if (!program_) return {};
  Rows keys = program_->run(rows_of(facts, read_), new_terms, {.evaluations = 1}, solve).rows;
  std::vector<TermId> members(keys.size);
  for (std::uint32_t row = 0; row < keys.size; ++row)
    members[row] = std::exchange(keys.column(member_columns_[keys.column(0)[row]])[row], unbound);
  Equalities found;
  for_each_repeat(keys,
                  [&](std::uint32_t first, std::uint32_t row) { found.emplace_back(members[first], members[row]); });
  return found;
}

}  // namespace millrace
