// What an engine keeps from one slide to the next. Rows are only ever appended, and one that has expired stays where it
// is. Their numbers are therefore stable, and all is given back at once.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/engine.hpp"
#include "kernels/operators/sizer.hpp"

namespace millrace {

inline constexpr TermId nothing_is_new = ~0U;

// The slide in progress. Its sizer gives exact counts, and so may fill a table twice: nothing kept may change there.
template <class Exec>
struct Turn {
  Exec& exec;
  Sizer<Exec>& sizer;
  std::uint32_t horizon;  // These two are the Slide's.
  std::uint32_t latest;
  TermId first_new = nothing_is_new;  // The Slide's too, where keys are terms and the kept rows are of earlier slides.
};

inline Row room_to_keep(std::uint64_t needed) {
  if (needed > most_rows) throw OutOfMemory(needed * sizeof(TermId));
  return static_cast<Row>(std::min<std::uint64_t>((needed * kept_growth) + (needed / 4) + 16, most_rows));
}

template <class T>
class KeptArray {
 public:
  // The new items are not initialised.
  template <class Exec>
  T* extend(Exec& exec, std::size_t size) {
    if (size > buffer_.size()) {
      const Buffer<T> old = std::exchange(buffer_, Buffer<T>(exec.pool(), room_to_keep(size)));
      copy_items(exec, old.data(), size_, buffer_.data());
    }
    size_ = std::max(size_, static_cast<Row>(size));
    return data();
  }

  template <class Exec>
  T* extend_with_zeros(Exec& exec, std::size_t size) {
    const Row before = size_;
    exec.clear(extend(exec, size) + before, std::max<std::size_t>(size, before) - before);
    return data();
  }

  [[nodiscard]] T* data() const { return buffer_.data(); }
  [[nodiscard]] Row size() const { return size_; }

 private:
  Buffer<T> buffer_;
  Row size_ = 0;
};

class KeptRows {
 public:
  // Stale after the next change.
  [[nodiscard]] const TableView& view() const { return table_.view; }
  [[nodiscard]] Row size() const { return table_.view.extent.most; }

  [[nodiscard]] TableView from(Row begin) const {
    return {table_.view.cells + begin, table_.view.stride, table_.view.width, {size() - begin}};
  }

  // The caller must add exactly `count` rows through the writer.
  template <class Exec>
  TableWriter extend(const Turn<Exec>& turn, std::uint32_t width, Row count) {
    const Row before = size();
    if (std::uint64_t{before} + count > table_.view.stride || table_.view.cells == nullptr) {
      const Row capacity = room_to_keep(std::uint64_t{before} + count);
      const Table old =
          std::exchange(table_, {Buffer<std::uint32_t>(turn.exec.pool(), std::size_t{capacity} * (width + 2))});
      copy_rows(turn.exec, old.view, table_.cells.data(), capacity);
      table_.view = {table_.cells.data(), capacity, width};
    }
    table_.view.extent = {before + count};
    return {table_.cells.data() + before, table_.view.stride, turn.sizer.counter()};
  }

  // Returns the number of the first.
  template <class Exec>
  Row append(const Turn<Exec>& turn, const TableView& rows) {
    const TableWriter room = extend(turn, rows.width, rows.extent.most);
    copy_rows(turn.exec, rows, room.cells, room.capacity);
    return size() - rows.extent.most;
  }

 private:
  Table table_;
};

// A list of rows is linked by their numbers plus one, so that zeros are an empty list.
using Link = std::uint32_t;

struct WheelView {
  Link* heads;  // By expiry.
  Link* next;   // By row.
  std::uint32_t latest;
  Run due;  // The expiries that have passed since the last turn.

  // At most once for a row.
  HOST_DEVICE void add(Row row, std::uint32_t expiry) const {
    if (expiry <= latest) next[row] = atomic_exchange(&heads[expiry], row + 1);
  }

  // For a loop over `Extent{due.size()}`.
  template <class Visit>
  HOST_DEVICE void visit_due(Row number, const Visit& visit) const {
    for (Link link = heads[due.begin + number]; link != 0; link = next[link - 1]) visit(link - 1);
  }
};

// Rows listed by their expiry, so that finding those that have left costs no more than they are.
class Wheel {
 public:
  // A second call in one turn has nothing due.
  template <class Exec>
  WheelView advance(const Turn<Exec>& turn, Row rows) {
    const Run due{std::exchange(passed_, turn.horizon) + 1, turn.horizon + 1};
    return {heads_.extend_with_zeros(turn.exec, turn.latest + 1), next_.extend(turn.exec, rows), turn.latest, due};
  }

 private:
  KeptArray<Link> heads_;
  KeptArray<Link> next_;
  std::uint32_t passed_ = 0;
};

}  // namespace millrace
