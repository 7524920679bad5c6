// A hash index over a table of triples: a key leads to a run of row numbers. Windows and the KB use the same one.
#pragma once

#include "kernels/operators/row_set.hpp"

namespace millrace {

struct IndexView {
  RowSet<KeyOfTriple> keys;
  const Run* runs = nullptr;  // By representative: its part of `rows`.
  const Row* rows = nullptr;

  [[nodiscard]] HOST_DEVICE const TableView& triples() const { return keys.key_of.table; }

  [[nodiscard]] HOST_DEVICE Run find(const TripleKey& key) const {
    const Row representative = keys.find(key);
    return representative == no_row ? Run{} : runs[representative];
  }
};

struct Index {
  OwnedRowSet<KeyOfTriple> keys;
  Buffer<Run> runs;
  Buffer<Row> rows;

  [[nodiscard]] IndexView view() const { return {keys.view, runs.data(), rows.data()}; }
};

// Which triples an index needs: see Program::window_keys. With no list it needs all.
struct IndexScope {
  const std::uint8_t* keys_by_predicate = nullptr;
  TermId last_predicate = 0;

  [[nodiscard]] HOST_DEVICE bool wants(TermId predicate, PositionSet key) const {
    return keys_by_predicate == nullptr || (keys_by_predicate[lesser(predicate, last_predicate)] >> key & 1U) != 0;
  }
};

// A row's place in the run of its key.
struct Member {
  Row representative;
  std::uint32_t rank;
};

// `cursor` is a counter at zero.
template <class Exec>
Index build_index(Exec& exec, const KeyOfTriple& key_of, IndexScope scope, Count* cursor) {
  const TableView triples = key_of.table;
  Index index{make_row_set(exec, key_of), zeroed<Run>(exec, triples.extent.most),
              Buffer<Row>(exec.pool(), triples.extent.most)};
  const Buffer<Member> member_buffer(exec.pool(), triples.extent.most);
  const RowSet<KeyOfTriple> keys = index.keys.view;
  Member* const members = member_buffer.data();
  Run* const runs = index.runs.data();
  Row* const rows = index.rows.data();

  exec.for_each(triples.extent, [=] HOST_DEVICE(Row row) {
    members[row].representative = no_row;
    if (!scope.wants(triples.at(1, row), keys.key_of.positions)) return;
    const Row representative = keys.insert(row);
    members[row] = {representative, atomic_add(&runs[representative].end, 1U)};
  });
  exec.for_each(triples.extent, [=] HOST_DEVICE(Row row) {
    const std::uint32_t size = runs[row].end;
    if (size == 0) return;
    const auto begin = static_cast<std::uint32_t>(atomic_add<Count>(cursor, size));
    runs[row] = {begin, begin + size};
  });
  exec.for_each(triples.extent, [=] HOST_DEVICE(Row row) {
    const Member member = members[row];
    if (member.representative != no_row) rows[runs[member.representative].begin + member.rank] = row;
  });
  return index;
}

}  // namespace millrace
