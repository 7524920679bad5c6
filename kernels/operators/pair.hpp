// Joins two tables by hashing the right one. A joined row holds where both of its parts do.
#pragma once

#include "kernels/operators/index.hpp"

namespace millrace {

// The lists are those of a PairStep.
struct Pairing {
  KeyOfRow left_key;
  IndexView<KeyOfRow> index;
  Columns left_shared;
  Columns right_shared;
  Columns left_columns;
  Columns right_columns;
  bool right_is_timeless = false;

  [[nodiscard]] HOST_DEVICE Run candidates(Row row) const { return index.find(left_key(row)); }

  HOST_DEVICE void emit(const TableWriter& out, Row row, std::uint32_t candidate) const {
    add(out, row, index.rows[candidate]);
  }

  HOST_DEVICE void add(const TableWriter& out, Row row, Row other) const {
    const TableView& left = left_key.table;
    const TableView& right = index.table();
    const Run interval = right_is_timeless ? left.interval(row) : left.interval(row).within(right.interval(other));
    if (interval.begin >= interval.end) return;
    for (std::uint32_t i = 0; i < left_shared.size; ++i) {
      const TermId a = left.at(left_shared[i], row);
      const TermId b = right.at(right_shared[i], other);
      if (a != b && a != unbound && b != unbound) return;
    }
    Row added = 0;
    if (!out.add(interval, added)) return;
    for (std::uint32_t i = 0; i < left_columns.size; ++i) {
      TermId cell = left_columns[i] == no_column ? unbound : left.at(left_columns[i], row);
      if (cell == unbound && right_columns[i] != no_column) cell = right.at(right_columns[i], other);
      out.set(i, added, cell);
    }
  }
};

}  // namespace millrace
