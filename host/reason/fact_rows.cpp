#include "host/reason/fact_rows.hpp"

#include <algorithm>

namespace millrace {
namespace {

template <class Wanted>
Rows rows_where(const Rows& rows, const Wanted& wanted) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < rows.size; ++row) {
    if (wanted(row)) kept.push_back(row);
  }
  Rows result;
  result.reset(static_cast<std::uint32_t>(kept.size()), 3);
  for (std::size_t column = 0; column < 5; ++column) {
    const std::uint32_t* const cells = rows.cells.data() + (column * rows.size);
    std::ranges::transform(kept, result.cells.data() + (column * result.size),
                           [&](std::uint32_t row) { return cells[row]; });
  }
  return result;
}

}  // namespace

Rows with_facts(const Rows& rows, std::span<const TimedFact> more) {
  Rows all;
  all.reset(rows.size + static_cast<std::uint32_t>(more.size()), 3);
  for (std::size_t column = 0; column < 5; ++column)
    std::copy_n(rows.cells.data() + (column * rows.size), rows.size, all.cells.data() + (column * all.size));
  for (std::uint32_t row = rows.size; const TimedFact& fact : more) {
    all.first()[row] = fact.first;
    all.last()[row] = fact.last;
    for (unsigned position = 0; position < 3; ++position) all.column(position)[row] = fact.triple.at(position);
    ++row;
  }
  return all;
}

Rows rows_of(const Rows& rows, const Goals& kinds) {
  return rows_where(rows, [&](std::uint32_t row) { return kinds.covers(rows.column(1)[row], rows.column(2)[row]); });
}

Rows rows_for_query(const Rows& rows, const Goals& goals, const BatchTerms& terms) {
  return rows_where(rows, [&](std::uint32_t row) {
    const TermId predicate = rows.column(1)[row];
    return goals.covers(predicate, rows.column(2)[row]) && terms[predicate].bytes()[0] == '<' &&
           terms[rows.column(0)[row]].bytes()[0] != '"';
  });
}

Rows triples_of(const Rows& quads, TermId graph) {
  return rows_where(quads, [&](std::uint32_t row) { return quads.column(3)[row] == graph; });
}

Rows quads_of(const std::map<TermId, Rows>& graphs) {
  std::uint32_t size = 0;
  for (const auto& [name, triples] : graphs) size += triples.size;
  Rows quads;
  quads.reset(size, 4);
  std::uint32_t* start = quads.cells.data();
  for (const auto& [name, triples] : graphs) {
    for (std::size_t column = 0; column < 5; ++column)
      std::copy_n(triples.cells.data() + (column * triples.size), triples.size, start + (column * size));
    std::fill_n(start + (std::size_t{5} * size), triples.size, name);
    start += triples.size;
  }
  return quads;
}

}  // namespace millrace
