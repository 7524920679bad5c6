// From the rows that arrive in a table to what other readers want: all that are live, or those that came and went.
#pragma once

#include "kernels/kept/rows.hpp"

namespace millrace {

template <class Exec>
void add_live(const Turn<Exec>& turn, const TableView& rows, const TableWriter& out) {
  const std::uint32_t horizon = turn.horizon;
  turn.exec.for_each(rows.extent, [=] HOST_DEVICE(Row row) {
    if (rows.interval(row).end > horizon) out.add_copy(rows, row, {0, 1});
  });
}

template <class Exec>
void list_by_expiry(Exec& exec, const TableView& rows, Row first, const WheelView& wheel) {
  exec.for_each(Extent{rows.extent.most - first},
                [=] HOST_DEVICE(Row number) { wheel.add(first + number, rows.interval(first + number).end); });
}

template <class Exec>
void add_changes(Exec& exec, const TableView& rows, Row first_new, const WheelView& wheel, const TableWriter& out) {
  exec.for_each(Extent{wheel.due.size()}, [=] HOST_DEVICE(Row number) {
    wheel.visit_due(number, [&](Row row) { out.add_copy(rows, row, {0, 1}); });
  });
  exec.for_each(Extent{rows.extent.most - first_new},
                [=] HOST_DEVICE(Row number) { out.add_copy(rows, first_new + number, {1, 2}); });
}

// One of its functions is called once in every turn.
class Recall {
 public:
  template <class Exec>
  Table whole(const Turn<Exec>& turn, const TableView& arrivals) {
    rows_.append(turn, arrivals);
    return turn.sizer.produce(arrivals.width, rows_.size(),
                              [&](const TableWriter& out) { add_live(turn, rows_.view(), out); });
  }

  template <class Exec>
  Table changes(const Turn<Exec>& turn, const TableView& arrivals) {
    const Row first = rows_.append(turn, arrivals);
    const WheelView wheel = wheel_.advance(turn, rows_.size());
    list_by_expiry(turn.exec, rows_.view(), first, wheel);
    return turn.sizer.produce(arrivals.width, rows_.size(),
                              [&](const TableWriter& out) { add_changes(turn.exec, rows_.view(), first, wheel, out); });
  }

 private:
  KeptRows rows_;
  Wheel wheel_;
};

}  // namespace millrace
