// What a row of a sequence so far asks of the rows of a step. The lists are those of a TimeJoinStep.
#pragma once

#include "kernels/operators/evaluate.hpp"
#include "kernels/operators/time_index.hpp"

namespace millrace {

// A row that two rows would make, for a key or a condition to read.
struct ScratchRow {
  Array<std::uint32_t, most_scratch_columns + 2> cells;

  [[nodiscard]] HOST_DEVICE TableView view(std::uint32_t width) const { return {cells.data(), 1, width, {1}}; }
};

struct PairedColumnsView {
  Columns left;
  Columns right;
};

struct RowPair {
  const TableView& left;
  Row row;
  const TableView& right;
  Row other;

  [[nodiscard]] HOST_DEVICE TermId cell(const PairedColumnsView& columns, std::uint32_t i) const {
    const TermId own = columns.left[i] == no_column ? unbound : left.at(columns.left[i], row);
    return own == unbound && columns.right[i] != no_column ? right.at(columns.right[i], other) : own;
  }

  HOST_DEVICE void fill(const PairedColumnsView& columns, ScratchRow& scratch) const {
    scratch.cells[0] = left.interval(row).begin;
    scratch.cells[1] = left.interval(row).end;
    for (std::uint32_t i = 0; i < columns.left.size; ++i) scratch.cells[i + 2] = cell(columns, i);
  }

  HOST_DEVICE IN_LINE bool add(const TableWriter& out, const PairedColumnsView& columns, Run interval,
                               Row& added) const {
    interval = interval.within(left.interval(row));
    if (interval.begin >= interval.end || !out.add(interval, added)) return false;
    for (std::uint32_t i = 0; i < columns.left.size; ++i) out.set(i, added, cell(columns, i));
    return true;
  }
};

// The period that each row of a table looks at.
struct PeriodOfRow {
  TableView table;
  const Nanoseconds* event_times = nullptr;
  Band band;

  [[nodiscard]] HOST_DEVICE Nanoseconds time_of(Band::Edge edge, Row row, Nanoseconds otherwise) const {
    return edge.column == no_column ? otherwise : event_times[table.at(edge.column, row)] + edge.offset;
  }
  [[nodiscard]] HOST_DEVICE Nanoseconds limit(Row row) const { return time_of(band.limit, row, end_of_all_periods); }

  HOST_DEVICE IN_LINE Period operator()(Row row) const {
    return {time_of(band.from, row, -end_of_all_periods),
            lesser(time_of(band.to, row, end_of_all_periods), limit(row))};
  }
};

struct SideView {
  KeyOfRow left_key;
  KeyOfRow right_key;
  TimeOfRow time_of;
  PairedColumnsView shared;
  PairedColumnsView operands;
  Evaluator condition;
  TimeIndexView index;  // A slide has none.

  [[nodiscard]] HOST_DEVICE RowPair pair(Row row, Row other) const {
    return {left_key.table, row, right_key.table, other};
  }

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE bool meets_condition(Row row, Row other) const {
    ScratchRow scratch;
    pair(row, other).fill(operands, scratch);
    Evaluator evaluator = condition;
    evaluator.table = scratch.view(operands.left.size);
    return evaluator.holds(0);
  }

  // Of two rows with one key.
  [[nodiscard]] HOST_DEVICE IN_LINE bool accepts(Row row, Row other) const {
    for (std::uint32_t i = 0; i < shared.left.size; ++i) {
      const TermId a = left_key.table.at(shared.left[i], row);
      const TermId b = right_key.table.at(shared.right[i], other);
      if (a != b && a != unbound && b != unbound) return false;
    }
    return condition.length == 0 || meets_condition(row, other);
  }

  [[nodiscard]] HOST_DEVICE Run candidates(Row row, Period period) const {
    index.keyed.keys.look_ahead(left_key, left_key.table.extent, row);
    return index.find(left_key(row), period);
  }
};

// Goes through the times at which a row accepts some row of an index, in their order.
struct MatchesInOrder {
  const SideView& side;
  const TimeIndexView& index;
  Row row;
  Run rest;

  // Of the time that next() has come to.
  Nanoseconds time = 0;
  Row first = no_row;
  Run present{};  // The evaluations that have one of its rows.

  HOST_DEVICE bool next() {
    for (first = no_row; rest.begin < rest.end && (first == no_row || index.times[rest.begin] == time); ++rest.begin) {
      const Row other = index.keyed.rows[rest.begin];
      if (!side.accepts(row, other)) continue;
      const Run own = side.right_key.table.interval(other);
      present = first == no_row ? own : Run{lesser(present.begin, own.begin), greater(present.end, own.end)};
      if (first == no_row) first = other;
      time = index.times[rest.begin];
    }
    return first != no_row;
  }
};

}  // namespace millrace
