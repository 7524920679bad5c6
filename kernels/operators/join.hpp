// Joins a table with a triple pattern by probing an index. A joined row holds where both of its parts do.
#pragma once

#include <type_traits>

#include "kernels/operators/staged_join.hpp"

namespace millrace {

struct Probe {
  TableView input;
  TripleIndexView index;
  Array<Slot, most_positions> slots;
  Columns kept;
  Columns taken;
  bool resident = false;  // The KB holds for every evaluation, so its keys are all in segment 0.
  bool has_checks = false;
  bool first_only = false;

  [[nodiscard]] HOST_DEVICE TermId key_part(Slot slot, Row row) const {
    if (slot.role == Slot::Role::key) return input.at(slot.value, row);
    return slot.role == Slot::Role::constant ? slot.value : unbound;
  }

  // The key that a row looks for.
  HOST_DEVICE IN_LINE TripleKey operator()(Row row) const {
    const std::uint32_t segment = resident ? 0 : input.interval(row).begin >> index.keys.key_of.segment_bits;
    return {key_part(slots[0], row), key_part(slots[1], row), key_part(slots[2], row), key_part(slots[3], row),
            segment};
  }

  [[nodiscard]] HOST_DEVICE Run wanted_of(Run run) const {
    return first_only ? Run{run.begin, lesser(run.end, run.begin + 1)} : run;
  }

  [[nodiscard]] HOST_DEVICE IN_LINE Run candidates(Row row) const { return wanted_of(index.find((*this)(row))); }

  [[nodiscard]] HOST_DEVICE bool passes_checks(Row row, Row triple) const {
    for (unsigned position = 0; position < most_positions; ++position) {
      const Slot slot = slots[position];
      TermId wanted = unbound;
      if (slot.role == Slot::Role::compatible) wanted = input.at(slot.value, row);
      if (slot.role == Slot::Role::repeat) wanted = index.table().at(slot.value, triple);
      if (wanted != unbound && wanted != index.table().at(position, triple)) return false;
    }
    return true;
  }

  HOST_DEVICE void emit(const TableWriter& out, Row row, std::uint32_t candidate) const {
    add(out, row, index.rows[candidate]);
  }

  // Its begin is not before its end if they do not match.
  [[nodiscard]] HOST_DEVICE IN_LINE Run interval_of(Row row, Row triple) const {
    if (has_checks && !passes_checks(row, triple)) return {};
    return resident ? input.interval(row) : input.interval(row).within(index.table().interval(triple));
  }

  HOST_DEVICE IN_LINE void add(const TableWriter& out, Row row, Row triple) const {
    const Run interval = interval_of(row, triple);
    Row added = 0;
    if (interval.begin >= interval.end || !out.add(interval, added)) return;
    for (std::uint32_t i = 0; i < kept.size; ++i) out.set(i, added, input.at(kept[i], row));
    for (std::uint32_t i = 0; i < taken.size; ++i) out.set(kept.size + i, added, index.table().at(taken[i], triple));
  }
};

// `Join` is a Probe or a Pairing.
template <class Join>
struct CandidatesOf {
  Join join;

  HOST_DEVICE Run operator()(Row row) const { return join.candidates(row); }
};

template <class Exec, class Join>
void join_into(Exec& exec, Extent rows, const Join& probe, const TableWriter& out) {
  if constexpr (!Exec::on_device && std::is_same_v<Join, Probe>) {
    if (probe.resident || probe.index.keys.mask >= cached_slots) return StagedJoin<Probe>::run(probe, rows.size(), out);
  }
  exec.for_each_pair(
      rows, CandidatesOf<Join>{probe},
      [=] HOST_DEVICE(Row row, std::uint32_t candidate) { probe.emit(out, row, candidate); }, out.brake);
}

}  // namespace millrace
