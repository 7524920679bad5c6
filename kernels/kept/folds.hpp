// Aggregates that follow a group's rows as they come and go. One thread has a group to itself.
#pragma once

#include "kernels/kept/rows.hpp"
#include "kernels/operators/group.hpp"

namespace millrace {

// All zeros is a group with no rows.
struct GroupLists {
  Link newest;   // Of its rows, some of which have expired.
  Link changes;  // The rows that came or went in this turn.
  std::uint32_t size;
};

// The rows of all groups. Their first column has the group's number.
struct MembersView {
  TableView rows;
  GroupLists* groups;
  Link* older;        // By row.
  Link* next_change;  // By row.
  std::uint32_t horizon;

  [[nodiscard]] HOST_DEVICE std::uint32_t expiry(Row row) const { return rows.interval(row).end; }
  [[nodiscard]] HOST_DEVICE bool is_live(Row row) const { return expiry(row) > horizon; }

  // Tells whether it is the first of its group.
  [[nodiscard]] HOST_DEVICE bool note_change(Row row) const {
    next_change[row] = atomic_exchange(&groups[rows.at(0, row)].changes, row + 1);
    return next_change[row] == 0;
  }

  // Those that came are live.
  template <class Visit>
  HOST_DEVICE void visit_changes(Row group, const Visit& visit) const {
    for (Link link = groups[group].changes; link != 0; link = next_change[link - 1]) visit(link - 1);
  }

  HOST_DEVICE void apply_changes(Row group) const {
    GroupLists& lists = groups[group];
    visit_changes(group, [&](Row row) {
      lists.size += is_live(row) ? 1 : ~0U;
      if (!is_live(row)) return;
      older[row] = lists.newest;
      lists.newest = row + 1;
    });
    if (lists.size == 0) lists.newest = 0;
  }

  // It drops the others from the list on its way.
  template <class Visit>
  HOST_DEVICE void visit_live(Row group, const Visit& visit) const {
    for (Link* link = &groups[group].newest; *link != 0;) {
      const Row row = *link - 1;
      if (is_live(row)) {
        visit(row);
        link = &older[row];
      } else {
        *link = older[row];
      }
    }
  }
};

// Whole units are added and taken off exactly. The group is added up afresh when the last row that called for its unit,
// type or error has left, so the result is that of its live rows alone. All zeros is a sum of nothing.
class KeptSum {
 public:
  HOST_DEVICE void follow(const MembersView& members, Row group, const Value* values) {
    bool is_stale = false;
    for (unsigned trait = 0; trait < SumSurvey::traits; ++trait)
      is_stale = is_stale || until_[trait] <= members.horizon;
    members.visit_changes(group, [&](Row row) {
      if (!is_stale && members.is_live(row)) is_stale = !survey(values[row], members.expiry(row));
      if (!is_stale) add(values[row], members.is_live(row));
    });
    if (!is_stale) return;
    *this = {};
    members.visit_live(group, [&](Row row) { static_cast<void>(survey(values[row], members.expiry(row))); });
    members.visit_live(group, [&](Row row) { add(values[row], true); });
  }

  [[nodiscard]] HOST_DEVICE Value total() const { return survey_.total(limbs_); }

 private:
  // Tells whether the unit stays.
  [[nodiscard]] HOST_DEVICE OUT_OF_LINE bool survey(const Value& value, std::uint32_t expiry) {
    const SumSurvey before = survey_;
    const SumSurvey own = SumSurvey::of(value);
    survey_.merge(own);
    for (unsigned trait = 0; trait < SumSurvey::traits; ++trait) {
      if (own.trait(trait) > before.trait(trait)) until_[trait] = expiry;
      if (own.trait(trait) == before.trait(trait)) until_[trait] = greater(until_[trait], expiry);
    }
    return survey_.has_unit_of(before);
  }

  HOST_DEVICE OUT_OF_LINE void add(const Value& value, bool is_coming) {
    const SumLimbs parts = survey_.limbs_of(value);
    for (unsigned limb = 0; limb < sum_limbs; ++limb) limbs_[limb] += is_coming ? parts[limb] : 0 - parts[limb];
  }

  SumLimbs limbs_;
  SumSurvey survey_;
  Array<std::uint32_t, SumSurvey::traits> until_;  // The latest expiry among the rows that have the survey's trait.
};

struct HeapNode {
  Link child;
  Link sibling;
};

// MIN, MAX and SAMPLE: a pairing heap for each group, from which expired rows go only once they are met. A row costs
// one comparison when it comes, and a logarithm on average if it leaves as the leader.
struct KeptLeaders {
  MembersView members;
  Leaders order;
  HeapNode* nodes;  // By row.

  [[nodiscard]] HOST_DEVICE Link follow(Link root, Row group) const {
    if (members.groups[group].size == 0) return 0;
    if (root != 0 && !members.is_live(root - 1)) root = successor_of(root);
    members.visit_changes(group, [&](Row row) {
      if (!members.is_live(row) || order.of(row) == 0) return;
      nodes[row] = {};
      root = meld(root, row + 1);
    });
    return root;
  }

 private:
  [[nodiscard]] HOST_DEVICE OUT_OF_LINE Link meld(Link a, Link b) const {
    if (a == 0 || b == 0) return a + b;
    const bool b_leads = order.outranks(order.values[b - 1], order.values[a - 1]);
    const Link leader = b_leads ? b : a;
    push(b_leads ? a : b, nodes[leader - 1].child);
    return leader;
  }

  HOST_DEVICE void push(Link node, Link& list) const {
    nodes[node - 1].sibling = list;
    list = node;
  }

  [[nodiscard]] HOST_DEVICE Link pop(Link& list) const {
    const Link node = list;
    list = nodes[node - 1].sibling;
    return node;
  }

  // The topmost live nodes below it are melded in pairs, and then the pairs into one.
  [[nodiscard]] HOST_DEVICE Link successor_of(Link root) const {
    Link pairs = 0;
    Link odd = 0;
    for (Link pending = nodes[root - 1].child; pending != 0;) {
      const Link node = pop(pending);
      if (!members.is_live(node - 1)) {
        while (nodes[node - 1].child != 0) push(pop(nodes[node - 1].child), pending);
      } else if (odd == 0) {
        odd = node;
      } else {
        push(meld(odd, node), pairs);
        odd = 0;
      }
    }
    while (pairs != 0) odd = meld(odd, pop(pairs));
    return odd;
  }
};

}  // namespace millrace
