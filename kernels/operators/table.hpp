// Tables in an executor's memory. Their row counts are there too: the host knows only an upper bound.
//
// Operators are templates over an executor, which supplies:
//   for_each(extent, body)                body(row) for each row
//   for_each_pair(extent, run_of, body)   body(row, item) for each item in run_of(row), split evenly among threads
//   select(extent, accepts)               the ChosenRows that it accepts
//   sorted(extent, less)                  a Buffer of the row numbers, in the order of less(row, row)
//   accumulate(data, count)               replaces each Count by the sum up to and with it, modulo 2^64
//   upload(span), download(from, count, to)   a download has arrived once wait() returns
//   clear(data, count), wait(), pool(), trim(), enter(), expect_repeat() and on_device
#pragma once

#include <cstdint>

#include "kernels/memory.hpp"
#include "kernels/portable.hpp"
#include "kernels/terms.hpp"

namespace millrace {

using Row = std::uint32_t;
inline constexpr Row most_rows = 1U << 30U;

// How many rows there are. A count beyond `most` means that rows were lost, and the batch will be run again.
struct Extent {
  Row most = 0;
  const Count* count = nullptr;  // Null where `most` is exact.

  [[nodiscard]] HOST_DEVICE Row size() const {
    return count == nullptr ? most : static_cast<Row>(lesser<Count>(*count, most));
  }
};

// Row numbers, in no order.
struct ChosenRows {
  Buffer<Row> rows;
  Buffer<Count> count;  // On a device.
  Extent extent;
};

// The items [begin, end).
struct Run {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] HOST_DEVICE std::uint32_t size() const { return end - begin; }

  // If they do not meet, its begin is not before its end.
  [[nodiscard]] HOST_DEVICE Run within(Run other) const {
    return {greater(begin, other.begin), lesser(end, other.end)};
  }
};

// Lets for_each_pair give up once `*count` has passed `limit`, so that a runaway join is refused quickly.
struct Brake {
  const Count* count = nullptr;
  Count limit = 0;

  [[nodiscard]] HOST_DEVICE bool applied() const {
    return count != nullptr && *static_cast<const volatile Count*>(count) > limit;
  }
};

// A list of column numbers.
struct Columns {
  const std::uint32_t* numbers = nullptr;
  std::uint32_t size = 0;

  HOST_DEVICE std::uint32_t operator[](std::uint32_t i) const { return numbers[i]; }
};

struct TableView {
  const std::uint32_t* cells = nullptr;  // As in Rows, with `stride` cells to a column.
  std::size_t stride = 0;
  std::uint32_t width = 0;
  Extent extent;

  [[nodiscard]] HOST_DEVICE Run interval(Row row) const { return {cells[row], cells[stride + row]}; }
  [[nodiscard]] HOST_DEVICE TermId at(std::uint32_t column, Row row) const {
    return cells[(stride * (column + 2)) + row];
  }
};

// Adds rows to a table from any number of threads. It counts those that do not fit, and writes none of them.
struct TableWriter {
  std::uint32_t* cells = nullptr;
  std::size_t capacity = 0;
  Count* count = nullptr;
  Brake brake;

  // Starts a row, unless the table is full.
  HOST_DEVICE bool add(Run interval, Row& row) const {
    const auto place = atomic_add<Count>(count, 1);
    if (place >= capacity) return false;
    row = static_cast<Row>(place);
    cells[row] = interval.begin;
    cells[capacity + row] = interval.end;
    return true;
  }

  HOST_DEVICE void set(std::uint32_t column, Row row, TermId term) const {
    cells[(capacity * (column + 2)) + row] = term;
  }

  // Starts a row with some columns of a row of `source`, unless the table is full.
  HOST_DEVICE IN_LINE bool add_from(const TableView& source, Row from, Columns columns, Run interval,
                                    Row& added) const {
    if (!add(interval, added)) return false;
    for (std::uint32_t i = 0; i < columns.size; ++i) set(i, added, source.at(columns[i], from));
    return true;
  }

  // Adds a row of `source` again, for another interval.
  HOST_DEVICE IN_LINE void add_copy(const TableView& source, Row from, Run interval) const {
    Row row = 0;
    if (!add(interval, row)) return;
    for (std::uint32_t column = 0; column < source.width; ++column) set(column, row, source.at(column, from));
  }
};

struct Table {
  Buffer<std::uint32_t> cells;
  TableView view;

  // For filling in a column of the rows that are already there.
  [[nodiscard]] TermId* column(std::uint32_t number) const { return cells.data() + (view.stride * (number + 2)); }
};

template <class Exec>
void copy_rows(Exec& exec, const TableView& rows, std::uint32_t* cells, std::size_t stride) {
  exec.for_each(rows.extent, [=] HOST_DEVICE(Row row) {
    for (std::size_t column = 0; column < rows.width + 2; ++column)
      cells[(column * stride) + row] = rows.cells[(column * rows.stride) + row];
  });
}

template <class T, class Exec>
void copy_items(Exec& exec, const T* from, Row count, T* to) {
  exec.for_each(Extent{count}, [=] HOST_DEVICE(Row item) { to[item] = from[item]; });
}

template <class T, class Exec>
Buffer<T> zeroed(Exec& exec, std::size_t size) {
  Buffer<T> buffer(exec.pool(), size);
  exec.clear(buffer.data(), size);
  return buffer;
}

}  // namespace millrace
