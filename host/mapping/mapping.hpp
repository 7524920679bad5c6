// A mapping, ready to run. A batch has an evaluation for each record, so no operator lets two records meet.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "host/mapping/options.hpp"
#include "host/mapping/rewrite.hpp"
#include "host/plan/bound_query.hpp"
#include "io/text/limits.hpp"
#include "io/text/vocabulary.hpp"
#include "kb/knowledge_base.hpp"

namespace millrace {

std::string text_of_mapping(const MappingOptions& options, const Limits& limits);

// Nothing changes in it but what it has met, so all threads share it.
class Mapping {
 public:
  // Throws what reading a query does, and UsageError.
  Mapping(MappingOptions options, const Limits& limits, bool needs_time);

  [[nodiscard]] const MappingOptions& options() const { return options_; }
  [[nodiscard]] const std::string& time_name() const { return time_name_; }  // Empty if it needs none.
  [[nodiscard]] const MappedFields& mapped() const { return mapped_; }
  [[nodiscard]] std::size_t checked_iris() const { return rewritten_.checked_iris; }
  [[nodiscard]] const auto& subqueries() const { return rewritten_.subqueries; }
  [[nodiscard]] bool draws_by_chance() const { return draws_by_chance_; }
  [[nodiscard]] std::string_view time_predicate() const { return constants_.dictionary().text(time_predicate_); }
  [[nodiscard]] const BoundQuery& query() const { return query_; }

  // The steps that stand for the table of records have yet to be given its cells.
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const std::vector<std::size_t>& table_steps() const { return table_steps_; }

  [[nodiscard]] std::unique_ptr<Backend> make_backend(std::uint64_t budget_bytes) const;

  // Whether this is the first time that it has met that field, with or without a value.
  [[nodiscard]] bool meets(std::size_t field) const { return !is_met_[field] && !is_met_[field].exchange(true); }

 private:
  algebra::Query read(const Limits& limits);
  void compile();

  MappingOptions options_;
  std::string time_name_;
  MappedFields mapped_;
  RewrittenMapping rewritten_;
  KnowledgeBase constants_;
  BoundQuery query_;
  TermId time_predicate_ = constants_.dictionary().intern(vocabulary::prov_generated_at_time);
  mutable std::vector<std::atomic<bool>> is_met_ = std::vector<std::atomic<bool>>(mapped_.fields.size());
  bool draws_by_chance_ = false;
  Program program_;
  std::vector<std::size_t> table_steps_;
};

}  // namespace millrace
