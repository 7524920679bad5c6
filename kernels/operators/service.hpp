// Extends rows by solutions that the host fetches. It is asked once for a batch, with each distinct seed once.
#pragma once

#include <vector>

#include "kernels/operators/computed_terms.hpp"
#include "kernels/remote.hpp"

namespace millrace {

// Its functions are public only because nvcc wants that of functions that hold a kernel.
template <class Exec>
class ServiceJoin {
 public:
  // `kb` and `stream` are in the host's memory. `key` is the step's `present` columns, in a single segment.
  ServiceJoin(Exec& exec, Sizer<Exec>& sizer, ComputedTerms<Exec>& computed, const TermsView& kb,
              const TermsView& stream, const KeyOfRow& key)
      : exec_(exec),
        sizer_(sizer),
        computed_(computed),
        terms_{kb, stream, {}},
        key_(key),
        representatives_(exec.pool(), key.table.extent.most),
        numbers_(exec.pool(), key.table.extent.most),
        seeds_(exec.pool(), std::size_t{key.table.extent.most} * key.columns),
        count_(sizer.counter()) {}

  Table run(const ServiceStep& step, Columns kept) {
    find_seeds();
    // After an overflow the seeds may be wrong, and the batch will be run again anyway.
    if (!sizer_.fits()) return sizer_.produce(kept.size + step.width, 0, [](const TableWriter& /*out*/) {});
    const std::vector<Seed> seeds = fetch_seeds(step.is_given);
    return join(seeds.empty() ? RemoteRows() : step.ask(seeds), step.width, kept);
  }

  void find_seeds() {
    const auto owned_set = make_row_set(exec_, key_);
    const RowSet<KeyOfRow> set = owned_set.view;
    Row* const representatives = representatives_.data();
    Row* const numbers = numbers_.data();
    TermId* const seeds = seeds_.data();
    Count* const count = count_;
    exec_.for_each(key_.table.extent, [=] HOST_DEVICE(Row row) {
      representatives[row] = set.insert(row);
      if (representatives[row] != row) return;
      numbers[row] = static_cast<Row>(atomic_add<Count>(count, 1));
      const std::uint32_t size = set.key_of.columns;
      for (std::uint32_t i = 0; i < size; ++i) seeds[(std::size_t{numbers[row]} * size) + i] = set.key_of(row)[i];
    });
  }

  Table join(const RemoteRows& answers, std::uint32_t width, Columns kept) {
    const Buffer<TermId> new_ids = computed_.add_from_host(answers.entries, answers.blocks);
    const Uploaded<std::uint32_t> uploaded_starts = exec_.upload(std::span(answers.starts));
    const Uploaded<TermId> uploaded_cells = exec_.upload(std::span(answers.cells));
    const TermId* const ids = new_ids.data();
    const std::uint32_t* const starts = uploaded_starts.data;
    const TermId* const cells = uploaded_cells.data;
    const Row* const representatives = representatives_.data();
    const Row* const numbers = numbers_.data();
    const TableView input = key_.table;
    const auto solutions_of = [=] HOST_DEVICE(Row row) -> Run {
      const Row seed = numbers[representatives[row]];
      return {starts[seed], starts[seed + 1]};
    };
    return sizer_.produce(kept.size + width, most_rows, [&](const TableWriter& out) {
      exec_.for_each_pair(input.extent, solutions_of, Emit{input, kept, width, cells, ids, out}, out.brake);
    });
  }

  struct Emit {
    TableView input;
    Columns kept;
    std::uint32_t width;
    const TermId* cells;
    const TermId* ids;
    TableWriter out;

    HOST_DEVICE void operator()(Row row, std::uint32_t solution) const {
      Row added = 0;
      if (!out.add_from(input, row, kept, input.interval(row), added)) return;
      for (std::uint32_t i = 0; i < width; ++i) {
        const TermId cell = cells[(std::size_t{solution} * width) + i];
        out.set(kept.size + i, added, cell == unbound ? unbound : ids[cell - 1]);
      }
    }
  };

 private:
  // For after Sizer::fits(), which has read the counts.
  std::vector<Seed> fetch_seeds(const std::vector<bool>& is_given) {
    std::vector<Seed> seeds(sizer_.size_of({key_.table.extent.most, count_}), Seed(is_given.size()));
    std::vector<TermId> ids(seeds.size() * key_.columns);
    if (ids.empty()) return seeds;
    exec_.download(seeds_.data(), ids.size(), ids.data());
    computed_.download(sizer_.size_of(computed_.extent()), entries_, sizer_.size_of(computed_.block_extent()), blocks_);
    exec_.wait();
    terms_.computed = {.blocks = blocks_.data(), .entries = entries_.data(), .first = terms_.stream.end()};
    auto next = ids.begin();
    for (Seed& seed : seeds) {
      for (std::size_t i = 0; i < seed.size(); ++i) {
        if (const TermId id = is_given[i] ? *next++ : unbound; id != unbound) seed[i] = terms_[id].text();
      }
    }
    return seeds;
  }

  Exec& exec_;
  Sizer<Exec>& sizer_;
  ComputedTerms<Exec>& computed_;
  BatchTerms terms_;
  KeyOfRow key_;
  Buffer<Row> representatives_;  // By row.
  Buffer<Row> numbers_;          // By representative: its place among the seeds.
  Buffer<TermId> seeds_;
  Count* count_;

  // The host's copy of the computed terms.
  std::vector<TermEntry> entries_;
  std::vector<TermBlock> blocks_;
};

}  // namespace millrace
