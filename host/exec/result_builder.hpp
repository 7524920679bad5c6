// From a batch's solutions to each evaluation's results.
//
// Engines give rows in no order. Here they are sorted by their terms' bytes, so an evaluation's output depends on its
// input alone: not on ids, the plan, the batch or the back end.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/plan/bound_query.hpp"
#include "host/window/window_batch.hpp"
#include "io/write/result_format.hpp"
#include "kernels/engine.hpp"

namespace millrace {

ResultLayout layout_of(const algebra::Query& query);

class ResultBuilder {
 public:
  // An evaluation whose results need more than `most_bytes` is a LimitError.
  ResultBuilder(const BoundQuery& query, std::uint64_t most_bytes);

  // Calls `emit` for each evaluation that has results, in order.
  void build(const Batch& batch, const Solutions& solutions, std::span<const Evaluation> evaluations,
             const std::function<void(const Result&)>& emit);

 private:
  struct TemplateTerm {
    enum class Kind : std::uint8_t { constant, column, fresh_node };
    Kind kind = Kind::constant;
    std::uint32_t value = 0;  // The term, the column, or the node's number in the template.
  };

  void order_rows(const Rows& rows, std::uint32_t evaluations);
  [[nodiscard]] bool precedes(const Rows& rows, std::uint32_t a, std::uint32_t b) const;
  [[nodiscard]] std::string_view spelling(TermId term) const {
    return term == unbound ? std::string_view() : terms_[term].text();
  }
  void check_size(std::uint64_t bytes, const Evaluation& evaluation) const;
  void fill_table(const Rows& rows);
  void fill_graph(const Rows& rows, const Evaluation& evaluation);
  bool is_new(const Triple& triple);

  std::string source_;
  std::uint64_t most_bytes_;
  bool constructs_;
  std::vector<std::array<TemplateTerm, 3>> template_;
  std::uint32_t fresh_nodes_ = 0;
  std::string event_name_start_;
  std::string fresh_label_start_;

  BatchTerms terms_;
  std::vector<std::uint32_t> order_;   // Rows by their first evaluation, then by bytes.
  std::vector<std::uint32_t> starts_;  // By evaluation, into `order_`.
  std::vector<std::uint32_t> active_;  // The current evaluation's rows, by bytes.
  std::vector<std::string_view> cells_;
  std::vector<std::string> fresh_labels_;
  std::vector<Triple> seen_;  // An open-addressed set.
  std::string event_name_;
};

}  // namespace millrace
