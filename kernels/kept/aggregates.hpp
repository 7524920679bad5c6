// The rows of all groups, and the aggregates that are kept of them.
#pragma once

#include <map>

#include "kernels/kept/folds.hpp"

namespace millrace {

// The rows that some aggregates fold. Functions here are public only because nvcc wants that of those with a kernel.
template <class Exec>
class KeptMembers {
 public:
  // Adds each group that changes to `touched`, unless that is left out.
  void follow(const Turn<Exec>& turn, const TableView& arrivals, Row groups, const TableWriter& touched = {}) {
    const Row first = rows_.append(turn, arrivals);
    const WheelView wheel = wheel_.advance(turn, rows_.size());
    const MembersView members =
        view_ = {rows_.view(), groups_.extend_with_zeros(turn.exec, groups), older_.extend(turn.exec, rows_.size()),
                 next_change_.extend(turn.exec, rows_.size()), turn.horizon};
    const Toucher touch{members, touched};
    turn.exec.for_each(Extent{wheel.due.size()}, [=] HOST_DEVICE(Row number) { wheel.visit_due(number, touch); });
    turn.exec.for_each(arrivals.extent, [=] HOST_DEVICE(Row number) {
      wheel.add(first + number, members.expiry(first + number));
      touch(first + number);
    });
  }

  void apply_changes(Exec& exec, const TableView& touched) {
    const MembersView members = view_;
    exec.for_each(touched.extent, [=] HOST_DEVICE(Row row) { members.apply_changes(touched.at(0, row)); });
  }

  void end_turn(Exec& exec, const TableView& touched) {
    GroupLists* const groups = view_.groups;
    exec.for_each(touched.extent, [=] HOST_DEVICE(Row row) { groups[touched.at(0, row)].changes = 0; });
  }

  // By row. Each is read from its term once.
  const Value* values(Exec& exec, const BatchTerms& terms, std::uint32_t column) {
    KeptArray<Value>& kept = values_[column];
    const Row first = kept.size();
    Value* const values = kept.extend(exec, rows_.size());
    const TableView rows = rows_.view();
    exec.for_each(Extent{rows_.size() - first}, [=] HOST_DEVICE(Row number) {
      values[first + number] = value_of(terms, rows.at(column, first + number));
    });
    return values;
  }

  [[nodiscard]] const MembersView& view() const { return view_; }

  struct Toucher {
    MembersView members;
    TableWriter touched;

    HOST_DEVICE void operator()(Row row) const {
      Row added = 0;
      if (members.note_change(row) && touched.count != nullptr && touched.add({}, added))
        touched.set(0, added, members.rows.at(0, row));
    }
  };

 private:
  KeptRows rows_;
  Wheel wheel_;
  KeptArray<GroupLists> groups_;
  KeptArray<Link> older_;
  KeptArray<Link> next_change_;
  std::map<std::uint32_t, KeptArray<Value>> values_;  // By column.
  MembersView view_{};
};

// One aggregate of all groups.
template <class Exec>
class KeptAggregate {
 public:
  // The groups that have changed, and a column for their new values.
  struct Target {
    TableView groups;
    Row all_groups;
    TermId* column;
  };

  void fold(Exec& exec, ComputedTerms<Exec>& computed, Fold kind, KeptMembers<Exec>& members, std::uint32_t column,
            const Target& target) {
    if (kind == Fold::count) {
      count(exec, computed, members.view(), column, target);
      return;
    }
    const Value* const values = members.values(exec, computed.terms(), column);
    if (kind == Fold::sum || kind == Fold::average) {
      sum(exec, computed, members.view(), values, kind == Fold::average, target);
    } else {
      extreme(exec, members.view(), Leaders{computed.terms(), values, kind}, target);
    }
  }

  void count(Exec& exec, ComputedTerms<Exec>& computed, const MembersView& members, std::uint32_t column,
             const Target& target) {
    std::uint32_t* const counts = words_.extend_with_zeros(exec, target.all_groups);
    computed.fill(target.groups.extent, target.column, [=] HOST_DEVICE(const BatchTerms& /*terms*/, Row row) {
      const Row group = target.groups.at(0, row);
      if (column == no_column) return Value::of_integer(members.groups[group].size);
      members.visit_changes(group, [&](Row member) {
        if (members.rows.at(column, member) != unbound) counts[group] += members.is_live(member) ? 1 : ~0U;
      });
      return Value::of_integer(counts[group]);
    });
  }

  void sum(Exec& exec, ComputedTerms<Exec>& computed, const MembersView& members, const Value* values, bool is_average,
           const Target& target) {
    KeptSum* const sums = sums_.extend_with_zeros(exec, target.all_groups);
    computed.fill(target.groups.extent, target.column, [=] HOST_DEVICE(const BatchTerms& /*terms*/, Row row) {
      const Row group = target.groups.at(0, row);
      sums[group].follow(members, group, values);
      const std::uint32_t size = members.groups[group].size;
      if (!is_average || size == 0) return sums[group].total();
      return functions::arithmetic(Opcode::divide, sums[group].total(), Value::of_integer(size));
    });
  }

  void extreme(Exec& exec, const MembersView& members, const Leaders& order, const Target& target) {
    Link* const roots = words_.extend_with_zeros(exec, target.all_groups);
    const KeptLeaders leaders{members, order, nodes_.extend(exec, members.rows.extent.most)};
    exec.for_each(target.groups.extent, [=] HOST_DEVICE(Row row) {
      const Row group = target.groups.at(0, row);
      roots[group] = leaders.follow(roots[group], group);
      target.column[row] = roots[group] == 0 ? unbound : leaders.order.values[roots[group] - 1].term;
    });
  }

 private:
  KeptArray<std::uint32_t> words_;  // By group: a count, or the root of a heap.
  KeptArray<KeptSum> sums_;
  KeptArray<HeapNode> nodes_;
};

}  // namespace millrace
