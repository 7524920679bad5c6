// A set whose rows expire: a window's triples, the facts that rules find, or what DISTINCT has seen.
//
// A repeat of a live row is not new. It only notes its later expiry, and the row arrives again when its own has passed.
// So a triple that every event repeats is joined once in a window's length, and not once for each event.
#pragma once

#include "kernels/kept/chains.hpp"

namespace millrace {

// For one row of each key, the latest expiry of those with that key; 0 for the others.
template <class Exec>
Buffer<std::uint32_t> latest_expiries(Exec& exec, const TableView& rows) {
  Buffer<std::uint32_t> buffer = zeroed<std::uint32_t>(exec, rows.extent.most);
  std::uint32_t* const expiries = buffer.data();
  const auto owned_set = make_row_set(exec, KeyOfRow{rows, rows.width});
  const RowSet<KeyOfRow> set = owned_set.view;
  exec.for_each(rows.extent,
                [=] HOST_DEVICE(Row row) { atomic_max(&expiries[set.insert(row)], rows.interval(row).end); });
  return buffer;
}

// Leaves out the rows whose expiry is 0.
template <class Exec>
void add_expiring(Exec& exec, const TableView& rows, const std::uint32_t* expiries, const TableWriter& out) {
  exec.for_each(rows.extent, [=] HOST_DEVICE(Row row) {
    if (expiries[row] != 0) out.add_copy(rows, row, {0, expiries[row]});
  });
}

template <class Exec>
void add_copies(Exec& exec, const TableView& rows, const TableWriter& out) {
  exec.for_each(rows.extent, [=] HOST_DEVICE(Row row) { out.add_copy(rows, row, rows.interval(row)); });
}

// Its functions are public only because nvcc wants that of functions that hold a kernel.
template <class Exec>
class KeptSet {
 public:
  // Adds the candidates that are not live in it, and the rows that arrive again, and returns them. `make_keep(table)`
  // gives a test of that table's rows, which must accept all or none of those that are equal.
  template <class MakeKeep>
  TableView admit(const Turn<Exec>& turn, TableView candidates, const MakeKeep& make_keep) {
    const WheelView wheel = repeated_.advance(turn, rows_.size());
    const Table joined = with_renewals(turn, candidates, wheel);
    if (joined.view.extent.most > 0) candidates = joined.view;
    const Buffer<std::uint32_t> expiries = latest_expiries(turn.exec, candidates);
    const HasOldKey<KeyOfRow> is_old{{candidates, candidates.width}, turn.first_new};
    const bool searches = has_old_key(turn, candidates.extent.most, is_old, KeepAll());
    const Row count = pick_new(turn, searches ? index(turn) : ChainsView<KeyOfRow>(), is_old, expiries.data(), wheel,
                               make_keep(candidates));
    fresh_ = rows_.size();
    add_expiring(turn.exec, candidates, expiries.data(), rows_.extend(turn, candidates.width, count));
    latest_.extend_with_zeros(turn.exec, rows_.size());
    if (searches) index(turn);  // While its buckets are in the cache.
    return fresh();
  }

  TableView admit(const Turn<Exec>& turn, const TableView& candidates) {
    return admit(turn, candidates, [](const TableView& /*table*/) { return KeepAll(); });
  }

  [[nodiscard]] const KeptRows& rows() const { return rows_; }

  // The rows that admit() last added are those from this one on.
  [[nodiscard]] Row first_fresh() const { return fresh_; }
  [[nodiscard]] TableView fresh() const { return rows_.from(fresh_); }

  ChainsView<KeyOfRow> index(const Turn<Exec>& turn) {
    return chains_.update(turn, rows_, KeyOfRow{rows_.view(), rows_.view().width});
  }

  // Empty if no row arrives again.
  Table with_renewals(const Turn<Exec>& turn, const TableView& candidates, const WheelView& wheel) {
    if (wheel.due.size() == 0 || rows_.size() == 0) return {};
    Table renewals = turn.sizer.produce(candidates.width, rows_.size(),
                                        [&](const TableWriter& out) { add_renewals(turn, wheel, out); });
    if (renewals.view.extent.most == 0) return {};
    return turn.sizer.produce(candidates.width, most_rows, [&](const TableWriter& out) {
      add_copies(turn.exec, candidates, out);
      add_copies(turn.exec, renewals.view, out);
    });
  }

  void add_renewals(const Turn<Exec>& turn, const WheelView& wheel, const TableWriter& out) {
    const TableView rows = rows_.view();
    const std::uint32_t* const latest = latest_.data();
    const std::uint32_t horizon = turn.horizon;
    turn.exec.for_each(Extent{wheel.due.size()}, [=] HOST_DEVICE(Row number) {
      wheel.visit_due(number, [&](Row row) {
        if (latest[row] > horizon) out.add_copy(rows, row, {0, latest[row]});
      });
    });
  }

  // Clears the expiries of the candidates that are not new, and counts the others.
  template <class Keep>
  Row pick_new(const Turn<Exec>& turn, const ChainsView<KeyOfRow>& known, const HasOldKey<KeyOfRow>& is_old,
               std::uint32_t* expiries, const WheelView& wheel, const Keep& keep) {
    const Row candidates = is_old.key_at.table.extent.most;
    if (candidates == 0) return 0;
    std::uint32_t* const latest = latest_.data();
    Count* const count = turn.sizer.counter();
    turn.exec.for_each(Extent{candidates}, [=] HOST_DEVICE(Row row) {
      known.look_ahead(is_old.key_at, candidates, row, is_old);
      const std::uint32_t expiry = expiries[row];
      if (expiry == 0) return;
      const Row equal = is_old(row) ? known.find(is_old.key_at(row)) : no_row;
      if (equal == no_row && keep(row)) {
        atomic_add<Count>(count, 1);
        return;
      }
      expiries[row] = 0;
      if (equal == no_row || expiry <= greater(latest[equal], known.links[equal].expiry)) return;
      if (latest[equal] == 0) wheel.add(equal, known.links[equal].expiry);
      latest[equal] = expiry;
    });
    return static_cast<Row>(turn.sizer.read(count));
  }

 private:
  KeptRows rows_;
  Chains chains_;
  KeptArray<std::uint32_t> latest_;  // By row: the latest expiry of its repeats, if that is after its own.
  Wheel repeated_;                   // The rows that have one.
  Row fresh_ = 0;
};

}  // namespace millrace
