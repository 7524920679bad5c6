// A window as rules see it: one of the query's, or several that count as one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/plan/bound_query.hpp"
#include "host/window/window_batch.hpp"
#include "kernels/engine.hpp"

namespace millrace {

class WindowView {
 public:
  // They borrow the query.
  static std::vector<WindowView> all_of(const BoundQuery& query);

  // Among a batch's sources.
  [[nodiscard]] Rows triples_in(std::span<const Rows> sources) const;

  // "the window :w", with the prefixes of `names`.
  [[nodiscard]] std::string title(const algebra::Query& names) const;

  // "the event :e at TIME", for the earliest that states the fact in that evaluation. There must be one.
  [[nodiscard]] std::string event_of(const Triple& fact, const BatchTerms& terms, const WindowBatch& windows,
                                     std::uint32_t evaluation, const algebra::Query& names) const;

 private:
  WindowView(const BoundQuery& query, std::size_t source, std::vector<std::uint32_t> windows)
      : query_(&query), source_(source), windows_(std::move(windows)) {}

  [[nodiscard]] const WindowSource& source() const { return query_->sources()[source_]; }
  [[nodiscard]] const std::string& first_name() const { return query_->query().windows[windows_.front()].name; }
  [[nodiscard]] bool states(const WindowBatch::Member& member, const Triple& fact, const BatchTerms& terms) const;

  const BoundQuery* query_;
  std::size_t source_;
  std::vector<std::uint32_t> windows_;
};

}  // namespace millrace
