// Appends operations to a plan, and keeps track of what is known of each table.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/plan/join_order.hpp"
#include "host/plan/plan.hpp"

namespace millrace {

using Vars = std::vector<Var>;

struct Relation {
  // A variable whose value is a subject or object in some graph.
  struct Node {
    Var variable = 0;
    Sides sides;
    std::optional<Var> graph;

    auto operator<=>(const Node&) const = default;
  };

  TableNumber table = 0;
  VarSet certain;
  VarSet possible;
  std::set<Node> nodes;
  bool is_set = true;     // It has no repeats, and no columns but `possible`.
  bool is_split = false;  // Each row holds for one evaluation.
  Forecast forecast;      // It guides the order of joins, and nothing else.

  [[nodiscard]] bool may_bind(Var variable) const { return possible.contains(variable); }
};

// Rows of a table that have been extended through a pattern. `origin` has the number of the row that each came from.
struct Matches {
  Relation rows;
  Var origin = 0;
};

class PlanBuilder {
 public:
  explicit PlanBuilder(const BoundQuery& query)
      : query_(query), next_variable_(static_cast<Var>(query.query().variables.size())) {}

  Var fresh_variable() { return next_variable_++; }
  [[nodiscard]] std::string name_of(Var variable) const;

  // `note` says what an operation is for, in the query's words.
  Relation join(Relation input, const Candidate& pattern);
  Relation join(Relation left, const Relation& right, bool right_is_timeless = false);
  Relation join(Relation input, plan::Values values);
  Relation join(Relation input, plan::Service service, std::size_t always_bound, std::string note);
  Relation filter(Relation input, Formula condition, std::string note, const algebra::Expression* written = nullptr);
  // The same, for a table that nothing else will read. If an Extend has just made it, the filter may go ahead of that.
  Relation filter_early(Relation input, Formula condition, std::string note, const algebra::Expression* written);
  Relation unite(const std::vector<Relation>& inputs);
  Relation extend(Relation input, Var variable, Formula value, std::string note);
  Relation split(Relation input);
  Relation timeless(Relation input);
  Relation project(Relation input, const Vars& variables) { return project(std::move(input), variables, variables); }
  Relation project(Relation input, Vars variables, Vars sources);
  Relation distinct(Relation input, const Vars& variables);
  Relation group(Relation input, Vars keys, std::vector<plan::Group::Aggregate> aggregates, std::string note);

  // It fills in the first two members of `order`.
  Relation order(Relation input, plan::Order order, std::string note);

  // For a sequence. join_in_time() fills in the input, and what a `follow` brings.
  static plan::JoinInTime::Side side_of(const Relation& input, const Relation& rows, Var event);
  Relation join_in_time(Relation input, const Relation& rows, plan::JoinInTime join, std::string note);

  // Set while every row is about one event, and holds for just as long. The event then keeps rows apart as well as
  // split() would, which therefore does nothing.
  bool& rows_are_of_events() { return rows_are_of_events_; }

  // The start of Matches: every row, with its number.
  Matches number(Relation input);
  Relation match(Relation input, const Matches& matches, Matching wanted, Var flag = 0);

  // All rows that `round` gives from `start` when it is repeated, and those of `start`, each once. The rows of `start`
  // must hold for one evaluation each, and `round` must give the same columns.
  Relation fixpoint(Relation start, const std::function<Relation(Relation)>& round);

  // The rows that bind the variable, and those that do not.
  std::pair<Relation, Relation> part_by(const Relation& input, Var variable);

  // Keeps the rows in which the two variables are compatible, and gives `outer` the value that either has.
  Relation reconcile(Relation input, Var outer, Var inner);
  Relation keep_compatible(Relation input, Var outer, Var inner);

  void conclude(plan::Conclude conclusions) { add({}, {std::move(conclusions)}); }

  [[nodiscard]] TableNumber last_table() const { return static_cast<TableNumber>(plan_.size()); }
  Plan take() { return std::move(plan_); }

 private:
  Relation probe(Relation input, const Candidate& pattern);
  Relation pair(Relation left, const Relation& right, bool right_is_timeless);
  Relation add(Relation result, plan::Operation operation);
  [[nodiscard]] std::string names_of(const Vars& variables) const;
  [[nodiscard]] std::string describe(const Candidate& pattern) const;

  const BoundQuery& query_;
  Var next_variable_;
  Plan plan_;
  bool rows_are_of_events_ = false;
};

}  // namespace millrace
