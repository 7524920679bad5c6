#include "kb/knowledge_base.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/error.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_triples = std::size_t{1} << 30U;

// Ids are dense, so a counting sort by subject leaves only short runs to compare.
std::vector<Triple> sorted(const std::vector<Triple>& triples, TermId terms_end) {
  std::vector<std::uint32_t> ends(std::size_t{terms_end} + 1);
  for (const Triple& triple : triples) ++ends[triple[0] + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Triple> result(triples.size());
  for (const Triple& triple : triples) result[ends[triple[0]]++] = triple;
  for (TermId subject = 1; subject < terms_end; ++subject) {
    std::sort(result.begin() + ends[subject - 1], result.begin() + ends[subject]);
  }
  return result;
}

}  // namespace

void KnowledgeBase::add(const TermsView& terms, std::span<const Triple> triples) {
  if (loaded_.size() + triples.size() > most_triples) {
    throw LimitError(fmt::format("a query can use at most {} triples of the knowledge base", most_triples));
  }
  ids_.assign(terms.end(), unbound);
  for (Triple triple : triples) {
    for (TermId& term : triple) {
      if (ids_[term] == unbound) ids_[term] = dictionary_.intern(terms[term]);
      term = ids_[term];
    }
    loaded_.push_back(triple);
  }
}

void KnowledgeBase::seal() {
  std::vector<Triple> triples = sorted(std::exchange(loaded_, {}), dictionary_.view().end());
  triples.erase(std::ranges::unique(triples).begin(), triples.end());
  rows_.reset(static_cast<std::uint32_t>(triples.size()), 3);
  for (std::uint32_t position = 0; position < 3; ++position) {
    std::ranges::transform(triples, rows_.column(position), [&](const Triple& triple) { return triple[position]; });
  }
}

std::uint64_t KnowledgeBase::bytes() const {
  return dictionary_.bytes() + (loaded_.size() * sizeof(Triple)) + (rows_.cells.size() * sizeof(TermId));
}

}  // namespace millrace
