// The half of a LeftJoin that has no match: each row, for the evaluations that none of its matches cover.
#pragma once

#include "kernels/operators/timeline.hpp"

namespace millrace {

// `origins` has, for each match, the row of `input` that it extends.
template <class Exec>
Table unmatched(Exec& exec, Sizer<Exec>& sizer, const TableView& input, const TableView& matches, const Row* origins) {
  const Timelines timelines =
      lay_out_timelines(exec, sizer, input.extent, [=] HOST_DEVICE(Row row) { return input.interval(row); });
  const auto covered = mark_covered(exec, timelines.view(), matches, origins);
  return sizer.produce(input.width, timelines.cells, [&](const TableWriter& out) {
    add_stretches(exec, input, timelines.view(), covered.data(), 0, out);
  });
}

}  // namespace millrace
