// GROUP BY. A group gives a row for each stretch of evaluations in which its rows stay the same.
#pragma once

#include "kernels/operators/computed_terms.hpp"
#include "kernels/operators/concatenation.hpp"
#include "kernels/operators/distinct.hpp"
#include "kernels/operators/gather.hpp"
#include "kernels/operators/stretches.hpp"
#include "kernels/operators/sums.hpp"

namespace millrace {

// Finds the row that leads, as its number plus one. As in a sum, one error makes MIN or MAX an error. SAMPLE is the
// least value that is not one.
struct Leaders {
  BatchTerms terms;
  const Value* values;
  Fold kind;

  [[nodiscard]] HOST_DEVICE Row of(Row row) const {
    return kind == Fold::sample && values[row].is_error() ? 0 : row + 1;
  }

  [[nodiscard]] HOST_DEVICE bool outranks(const Value& value, const Value& leader) const {
    const int direction = kind == Fold::maximum ? 1 : -1;
    return !leader.is_error() && (value.is_error() || rank_terms(terms, value, leader) * direction > 0);
  }

  HOST_DEVICE void merge(Row& into, Row rival) const {
    if (rival == 0) return;
    for (Row leader = into; leader == 0 || outranks(values[rival - 1], values[leader - 1]);) {
      const Row found = compare_and_swap(&into, leader, rival);
      if (found == leader) break;
      leader = found;
    }
  }
};

// Its functions are public only because nvcc wants that of functions that hold a kernel.
template <class Exec>
class Grouper {
 public:
  Grouper(Exec& exec, Sizer<Exec>& sizer, ComputedTerms<Exec>& computed, const KeyOfRow& key_of, Row evaluations)
      : exec_(exec), sizer_(sizer), computed_(computed), key_of_(key_of), evaluations_(evaluations) {}

  // `words` is the program's, in the executor's memory.
  Table run(const GroupStep& step, const std::uint32_t* words) {
    Members members{key_of_.table, nullptr, evaluations_,
                    key_of_.segment_bits};  // With no keys, a cell is an evaluation.
    if (step.keys > 0) {
      stretches_ = StretchCutter<Exec>(exec_, sizer_, key_of_).run();
      members.runs = stretches_.runs.data();
      members.cells = stretches_.cells.view.extent.most;
    }
    const Totals sizes = count(members, no_column);

    // A last column, which the result leaves out, remembers each row's cell.
    const auto width = static_cast<std::uint32_t>(step.keys + step.aggregates.size());
    Table result =
        sizer_.produce(width + 1, members.cells, [&](const TableWriter& out) { add_groups(sizes.view, width, out); });
    result.view.width = width;
    std::uint32_t column = step.keys;
    for (const GroupStep::Aggregate& aggregate : step.aggregates) {
      const Target target{result.view.extent, result.column(width), result.column(column++)};
      if (aggregate.distinct) {
        fold_distinct(aggregate, {words + aggregate.identity.begin, aggregate.identity.size}, members, target);
      } else {
        fold(aggregate, aggregate.column, members, sizes.view, target);
      }
    }
    return result;
  }

  // A column of the result, and the cell that each of its rows stands for.
  struct Target {
    Extent rows;
    const Row* cells;
    TermId* column;
  };

  void add_groups(const TotalsView& sizes, std::uint32_t cell_column, const TableWriter& out) {
    if (key_of_.columns == 0) {  // One group, even with no rows (SPARQL, 11.2).
      exec_.for_each(Extent{evaluations_}, [=] HOST_DEVICE(Row evaluation) {
        Row added = 0;
        if (out.add({evaluation, evaluation + 1}, added)) out.set(cell_column, added, evaluation);
      });
      return;
    }
    const std::uint32_t keys = key_of_.columns;
    const TableView rows = key_of_.table;
    const TableView cells = stretches_.cells.view;
    exec_.for_each(cells.extent, [=] HOST_DEVICE(Row cell) {
      Row added = 0;
      if (sizes.at(0, cell) == 0 || !out.add(cells.interval(cell), added)) return;
      for (std::uint32_t key = 0; key < keys; ++key) out.set(key, added, rows.at(key, cells.at(0, cell)));
      out.set(cell_column, added, cell);
    });
  }

  // How many rows in each cell bind `column`.
  Totals count(const Members& members, std::uint32_t column) {
    return total_runs(exec_, members, 1, [&](const TotalsView& counts) { add_ones(members, column, counts); });
  }

  void add_ones(const Members& members, std::uint32_t column, const TotalsView& counts) {
    exec_.for_each(members.rows.extent, [=] HOST_DEVICE(Row row) {
      const Run run = members(row);
      if (run.size() != 0 && (column == no_column || members.rows.at(column, row) != unbound)) counts.add(0, run, 1);
    });
  }

  // Folds each group's distinct values. Runs of cells stand in the place of intervals, and the group in the place of
  // its keys and its segment, in the first column.
  void fold_distinct(const GroupStep::Aggregate& aggregate, Columns identity, const Members& members,
                     const Target& target) {
    const Table tagged = sizer_.produce(identity.size + 1, members.rows.extent.most,
                                        [&](const TableWriter& out) { add_with_group(members, identity, out); });
    const std::uint32_t bits = key_of_.columns > 0 && members.height > 0 ? single_segment_bits : members.height;
    const Table unique = distinct(exec_, sizer_, KeyOfRow{tagged.view, tagged.view.width, bits});
    const Members unique_members{unique.view, nullptr, members.cells, members.height};
    const Totals sizes = count(unique_members, no_column);
    fold(aggregate, aggregate.column == no_column ? no_column : 1, unique_members, sizes.view, target);
  }

  void add_with_group(const Members& members, Columns columns, const TableWriter& out) {
    const Row* const owners = stretches_.owners.data();
    exec_.for_each(members.rows.extent, [=] HOST_DEVICE(Row row) {
      Row added = 0;
      if (members(row).size() == 0 || !out.add(members(row), added)) return;
      out.set(0, added, owners == nullptr ? 0 : owners[row]);
      for (std::uint32_t i = 0; i < columns.size; ++i) out.set(i + 1, added, members.rows.at(columns[i], row));
    });
  }

  void fold(const GroupStep::Aggregate& aggregate, std::uint32_t column, const Members& members,
            const TotalsView& sizes, const Target& target) {
    const Fold kind = aggregate.fold;
    if (kind == Fold::count) {
      const Totals bound = column == no_column ? Totals() : count(members, column);
      const TotalsView counts = column == no_column ? sizes : bound.view;
      computed_.fill(target.rows, target.column, [=] HOST_DEVICE(const BatchTerms& /*terms*/, Row row) {
        return Value::of_integer(counts.at(0, target.cells[row]));
      });
      return;
    }
    if (aggregate.distinct || column != column_of_values_) read_values(members.rows, column);
    column_of_values_ = aggregate.distinct ? no_column : column;
    const Value* const values = values_.data();
    if (kind == Fold::sum || kind == Fold::average) {
      sum(members, values, kind == Fold::average ? sizes.totals : nullptr, target);
    } else if (kind == Fold::concatenation) {
      concatenate(members, values, aggregate.separator, target);
    } else {
      extreme(members, values, kind, target);
    }
  }

  void read_values(const TableView& rows, std::uint32_t column) {
    values_ = {};
    values_ = Buffer<Value>(exec_.pool(), rows.extent.most);
    Value* const values = values_.data();
    const BatchTerms terms = computed_.terms();
    exec_.for_each(rows.extent, [=] HOST_DEVICE(Row row) { values[row] = value_of(terms, rows.at(column, row)); });
  }

  // With `divisors`, the average.
  void sum(const Members& members, const Value* values, const Count* divisors, const Target& target) {
    const Sums found = sum_runs(exec_, members, values);
    const SumsView sums = found.view();
    computed_.fill(target.rows, target.column, [=] HOST_DEVICE(const BatchTerms& /*terms*/, Row row) {
      const Row cell = target.cells[row];
      const Value total = sums[cell];
      if (divisors == nullptr || divisors[cell] == 0) return total;
      return functions::arithmetic(Opcode::divide, total, Value::of_integer(divisors[cell]));
    });
  }

  void concatenate(const Members& members, const Value* values, TermId separator, const Target& target) {
    const Table pairs = sizer_.produce(0, most_rows, [&](const TableWriter& out) { add_pairs(members, out); });
    const Pieces pieces{pairs.view, values};
    const Buffer<Row> order = exec_.sorted(pairs.view.extent, PieceOrder{computed_.terms(), pieces});
    computed_.fill_text(target.rows, target.column, Concatenation{pieces, order.data(), target.cells, separator});
  }

  void add_pairs(const Members& members, const TableWriter& out) {
    exec_.for_each_pair(
        members.rows.extent, members, [=] HOST_DEVICE(Row row, Row cell) { Pieces::add(out, cell, row); }, out.brake);
  }

  void extreme(const Members& members, const Value* values, Fold kind, const Target& target) {
    const Merged<Row> merged = merge_runs<Row>(exec_, members, Leaders{computed_.terms(), values, kind});
    const Row* const leaders = merged.cells;
    exec_.for_each(target.rows, [=] HOST_DEVICE(Row row) {
      const Row leader = leaders[target.cells[row]];
      target.column[row] = leader == 0 ? unbound : values[leader - 1].term;
    });
  }

 private:
  Exec& exec_;
  Sizer<Exec>& sizer_;
  ComputedTerms<Exec>& computed_;
  KeyOfRow key_of_;
  Row evaluations_;
  Stretches stretches_;
  Buffer<Value> values_;  // The next aggregate is often of the same column.
  std::uint32_t column_of_values_ = no_column;
};

}  // namespace millrace
