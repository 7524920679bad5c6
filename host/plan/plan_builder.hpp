// Appends operations to a plan, and keeps track of what is known of each table.
#pragma once

#include <string>
#include <vector>

#include "host/plan/join_order.hpp"
#include "host/plan/plan.hpp"

namespace millrace {

struct Relation {
  TableNumber table = 0;
  VarSet certain;
  VarSet possible;
  Forecast forecast;  // It guides the order of joins, and nothing else.

  [[nodiscard]] bool may_bind(Var variable) const { return possible.contains(variable); }
};

class PlanBuilder {
 public:
  explicit PlanBuilder(const BoundQuery& query)
      : query_(query), next_variable_(static_cast<Var>(query.query().variables.size())) {}

  Var fresh_variable() { return next_variable_++; }

  // `note` says what an operation is for, in the query's words.
  Relation join(Relation input, const Candidate& pattern);
  Relation filter(Relation input, Formula condition, std::string note);
  Relation unite(const std::vector<Relation>& inputs);
  Relation number(Relation input, Var variable);
  Relation unmatched(Relation input, const Relation& matches, Var origin);
  Relation extend(Relation input, Var variable, Formula value, std::string note);
  Relation project(Relation input, std::vector<Var> variables);
  Relation distinct(Relation input);
  Relation group(Relation input, std::vector<Var> keys, std::vector<plan::Group::Aggregate> aggregates,
                 std::string note);

  // Keeps the rows in which the two variables are compatible, and gives `outer` the value that either has.
  Relation reconcile(Relation input, Var outer, Var inner);

  Plan take() { return std::move(plan_); }

 private:
  Relation probe(Relation input, const Candidate& pattern);
  Relation add(Relation result, plan::Operation operation);
  [[nodiscard]] std::string name_of(Var variable) const;

  const BoundQuery& query_;
  Var next_variable_;
  Plan plan_;
};

}  // namespace millrace
