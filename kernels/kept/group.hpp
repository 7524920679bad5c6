// GROUP BY over rows that expire. Only the groups in which a row came or went are worked on.
#pragma once

#include <vector>

#include "kernels/kept/aggregates.hpp"
#include "kernels/kept/set.hpp"

namespace millrace {

// What each group gave last: whether it gave a row, and then its aggregates.
struct GroupResults {
  TableView keys;
  TermId* cells;
  std::uint32_t aggregates;

  [[nodiscard]] HOST_DEVICE TermId* of(Row group) const { return cells + (std::size_t{group} * (aggregates + 1)); }

  HOST_DEVICE void add(const TableWriter& out, Row group, Run interval) const {
    Row added = 0;
    if (of(group)[0] == 0 || !out.add(interval, added)) return;
    for (std::uint32_t key = 0; key < keys.width; ++key) out.set(key, added, keys.at(key, group));
    for (std::uint32_t i = 0; i < aggregates; ++i) out.set(keys.width + i, added, of(group)[i + 1]);
  }
};

template <class Exec>
class KeptGroups {
 public:
  // Gives all groups, or with `gives_changes` those that changed. `words` is the program's, in the executor's memory.
  Table run(const Turn<Exec>& turn, ComputedTerms<Exec>& computed, const GroupStep& step, const std::uint32_t* words,
            const TableView& arrivals, bool gives_changes) {
    const Table tagged = with_groups(turn, arrivals, step.keys);
    const Row groups = keys_.rows().size();
    const auto aggregates = static_cast<std::uint32_t>(step.aggregates.size());
    const Table touched = touch_groups(turn, tagged.view, groups, aggregates, step.keys == 0);
    parts_.resize(aggregates);
    for (std::uint32_t i = 0; i < aggregates; ++i) {
      const GroupStep::Aggregate& aggregate = step.aggregates[i];
      const typename KeptAggregate<Exec>::Target target{touched.view, groups, touched.column(i + 1)};
      Part& part = parts_[i];
      if (!aggregate.distinct) {
        const std::uint32_t column = aggregate.column == no_column ? no_column : aggregate.column + 1;
        part.aggregate.fold(turn.exec, computed, aggregate.fold, members_, column, target);
        continue;
      }
      const Columns identity{words + aggregate.identity.begin, aggregate.identity.size};
      const Table values = turn.sizer.produce(identity.size + 1, arrivals.extent.most, [&](const TableWriter& out) {
        add_identities(turn.exec, tagged.view, identity, out);
      });
      part.members.follow(turn, part.seen.admit(turn, values.view), groups);
      part.members.apply_changes(turn.exec, touched.view);
      part.aggregate.fold(turn.exec, computed, aggregate.fold, part.members,
                          aggregate.column == no_column ? no_column : 1, target);
      part.members.end_turn(turn.exec, touched.view);
    }
    members_.end_turn(turn.exec, touched.view);
    const GroupResults results{
        keys_.rows().view(), results_.extend_with_zeros(turn.exec, std::size_t{groups} * (aggregates + 1)), aggregates};
    return gives_changes ? changes(turn, results, touched.view) : whole(turn, results, touched.view);
  }

  // The rows, each after the number of its group.
  Table with_groups(const Turn<Exec>& turn, const TableView& rows, std::uint32_t keys) {
    const std::size_t stride = rows.extent.most;
    Table tagged{Buffer<std::uint32_t>(turn.exec.pool(), stride * (rows.width + 3))};
    tagged.view = {tagged.cells.data(), stride, rows.width + 1, rows.extent};
    tag(turn, rows, keys, tagged.cells.data());
    const Table unknown = turn.sizer.produce(
        keys, stride + 1, [&](const TableWriter& out) { add_unknown_keys(turn.exec, tagged.view, keys, out); });
    if (unknown.view.extent.most == 0 && keys_.rows().view().cells != nullptr) return tagged;
    keys_.admit(turn, unknown.view);
    tag(turn, rows, keys, tagged.cells.data());
    return tagged;
  }

  void tag(const Turn<Exec>& turn, const TableView& rows, std::uint32_t keys, std::uint32_t* cells) {
    const ChainsView<KeyOfRow> known = keys_.index(turn);
    const KeyOfRow key_of{rows, keys};
    const std::size_t stride = rows.extent.most;
    turn.exec.for_each(rows.extent, [=] HOST_DEVICE(Row row) {
      cells[row] = 0;
      cells[stride + row] = rows.interval(row).end;
      cells[(stride * 2) + row] = known.find(key_of(row));
      for (std::uint32_t column = 0; column < rows.width; ++column)
        cells[(stride * (column + 3)) + row] = rows.at(column, row);
    });
  }

  // With no keys there is one group, even of no rows (SPARQL, 11.2).
  void add_unknown_keys(Exec& exec, const TableView& tagged, std::uint32_t keys, const TableWriter& out) {
    const Row rows = keys > 0 ? tagged.extent.most : 1 - keys_.rows().size();
    exec.for_each(Extent{rows}, [=] HOST_DEVICE(Row row) {
      Row added = 0;
      if ((keys > 0 && tagged.at(0, row) != no_row) || !out.add({0, never_expires}, added)) return;
      for (std::uint32_t key = 0; key < keys; ++key) out.set(key, added, tagged.at(key + 1, row));
    });
  }

  // The numbers of the groups that change, with a column to spare for each aggregate.
  Table touch_groups(const Turn<Exec>& turn, const TableView& tagged, Row groups, std::uint32_t aggregates,
                     bool is_one_group) {
    Table touched{Buffer<std::uint32_t>(turn.exec.pool(), std::size_t{groups} * (aggregates + 3))};
    const TableWriter out{touched.cells.data(), groups, turn.sizer.counter()};
    members_.follow(turn, tagged, groups, is_one_group ? TableWriter() : out);
    if (is_one_group) turn.exec.clear(touched.cells.data(), touched.cells.size());
    touched.view = {
        out.cells, groups, aggregates + 1, {is_one_group ? 1 : static_cast<Row>(turn.sizer.read(out.count))}};
    members_.apply_changes(turn.exec, touched.view);
    return touched;
  }

  static void add_identities(Exec& exec, const TableView& tagged, Columns identity, const TableWriter& out) {
    exec.for_each(tagged.extent, [=] HOST_DEVICE(Row row) {
      Row added = 0;
      if (!out.add(tagged.interval(row), added)) return;
      out.set(0, added, tagged.at(0, row));
      for (std::uint32_t i = 0; i < identity.size; ++i) out.set(i + 1, added, tagged.at(identity[i] + 1, row));
    });
  }

  // Stores the new results. With a writer, it adds there the old ones and the new.
  void store(Exec& exec, const GroupResults& results, const TableView& touched, const TableWriter& out) {
    const GroupLists* const lists = members_.view().groups;
    exec.for_each(touched.extent, [=] HOST_DEVICE(Row row) {
      const Row group = touched.at(0, row);
      if (out.count != nullptr) results.add(out, group, {0, 1});
      results.of(group)[0] = lists[group].size > 0 || results.keys.width == 0 ? 1 : 0;
      for (std::uint32_t i = 1; i <= results.aggregates; ++i) results.of(group)[i] = touched.at(i, row);
      if (out.count != nullptr) results.add(out, group, {1, 2});
    });
  }

  Table changes(const Turn<Exec>& turn, const GroupResults& results, const TableView& touched) {
    const std::uint32_t width = results.keys.width + results.aggregates;
    const std::size_t capacity = std::size_t{touched.extent.most} * 2;
    Table table{Buffer<std::uint32_t>(turn.exec.pool(), capacity * (width + 2))};
    const TableWriter out{table.cells.data(), capacity, turn.sizer.counter()};
    store(turn.exec, results, touched, out);
    table.view = {out.cells, capacity, width, {static_cast<Row>(turn.sizer.read(out.count))}};
    return table;
  }

  Table whole(const Turn<Exec>& turn, const GroupResults& results, const TableView& touched) {
    store(turn.exec, results, touched, {});
    return turn.sizer.produce(results.keys.width + results.aggregates, results.keys.extent.most,
                              [&](const TableWriter& out) { add_all(turn.exec, results, out); });
  }

  static void add_all(Exec& exec, const GroupResults& results, const TableWriter& out) {
    exec.for_each(results.keys.extent, [=] HOST_DEVICE(Row group) { results.add(out, group, {0, 1}); });
  }

 private:
  struct Part {
    KeptAggregate<Exec> aggregate;
    KeptSet<Exec> seen;  // These two are for DISTINCT.
    KeptMembers<Exec> members;
  };

  KeptSet<Exec> keys_;  // A group's number is its row here.
  KeptMembers<Exec> members_;
  std::vector<Part> parts_;
  KeptArray<TermId> results_;
};

}  // namespace millrace
