// The planner's parts, which are spread over the plan_*.cpp files.
//
// Every pattern is planned as a join with a table of rows that are already known, which it extends. So the KB is
// probed, and not scanned. scoping.hpp explains how that keeps SPARQL's bottom-up meaning.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "host/plan/plan_builder.hpp"
#include "host/plan/planner.hpp"
#include "host/plan/scoping.hpp"

namespace millrace {

struct PathSteps;

// Which graph the patterns inside a GRAPH block, or a WINDOW block with a variable, match. Each row says so in a
// column. In a step of a sequence that is the step's event.
struct ActiveGraph {
  std::optional<Var> graph;
  std::optional<Var> window;  // Inside a WINDOW block with a variable.
  std::size_t leaf = 0;       // The one that lists the graphs.
};

// Parts that may be joined in any order.
struct Conjunction {
  struct Condition {
    const algebra::Expression* expression = nullptr;
    ActiveGraph active;
    VarSet variables;
    bool goes_last = false;
  };

  // A pattern that is more than triples.
  struct Block {
    const algebra::Pattern* pattern = nullptr;
    ActiveGraph active;
    VarSet variables;
    VarSet private_variables;
    bool reads_window = false;
    bool is_remote = false;  // It is or has a SERVICE.
    VarSet endpoints;        // The variables that name those.
  };

  std::vector<Candidate> triples;
  std::vector<Block> blocks;
  std::vector<Condition> conditions;
};

// Gives a variable another value for as long as it lives.
template <class T>
class Override {
 public:
  Override(T& target, T value) : target_(target), before_(std::exchange(target, std::move(value))) {}
  ~Override() { target_ = std::move(before_); }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  T& target_;
  T before_;
};

class Planner {
 public:
  Planner(const BoundQuery& query, const Estimates& estimates, bool optimize);
  Plan run();
  Plan run(std::span<const Conclusions> conclusions);
  Plan run(const StoredPath& stored);

 private:
  using Pattern = algebra::Pattern;

  // planner.cpp: Join(input, pattern), for each kind of pattern.
  Relation join(Relation input, const Pattern& pattern);
  Relation join_hiding(Relation input, const Pattern& pattern);
  Relation join_node(Relation input, const Pattern& pattern);
  Relation join_union(const Relation& input, const algebra::Union& both);
  Relation join_optional(Relation input, const algebra::LeftJoin& left_join);
  Relation subtract(Relation left, const Pattern& left_pattern, const Pattern& right);
  Relation join_values(Relation input, const algebra::Values& values);
  Relation describe(const Relation& solutions);

  // plan_conjunction.cpp
  void collect_inside(const Pattern& pattern, Conjunction& parts);
  void collect(const Pattern& pattern, Conjunction& parts);
  void collect(const algebra::Expression& condition, Conjunction& parts);
  void add_private_variables(const Pattern& pattern, VarSet& variables) const;
  Relation join_all(Relation table, Conjunction parts);
  Relation apply(Relation table, const Conjunction::Condition& condition, bool is_shared);
  bool join_by_equality(Relation& table, Conjunction& parts);
  [[nodiscard]] Candidate candidate(std::size_t leaf, std::array<std::optional<Var>, most_positions> variables) const;
  Candidate graphs_candidate(std::optional<Var> name);

  // Binds the active graph, where no triple has: what follows is then evaluated for each graph.
  Relation with_graph(Relation input);

  // plan_products.cpp
  using Calls = std::vector<const algebra::Expression*>;
  Relation multiply(Relation table, const Candidate& triple, const Conjunction& parts);
  void find_calls(const algebra::Expression& expression, const VarSet& variables, Calls& calls) const;
  [[nodiscard]] Calls calls_of(const VarSet& variables, const Conjunction& parts) const;
  Relation precompute(Relation table, const Calls& calls);

  // plan_expressions.cpp. These may add columns to `table`, or split its rows.
  Relation filter(Relation table, const algebra::Expression& condition);
  Relation extend(Relation table, const algebra::Extend& extend);
  Var as_variable(const algebra::Expression& expression, Relation& table);
  Formula formula(const algebra::Expression& expression, Relation& table);
  Matches find_matches(Relation& table, const Pattern& pattern);
  Relation keep_matching(Relation rows, const Pattern& pattern);
  Var find_timestamp(Relation& table, const algebra::Expression& call);
  Var number_solutions(Relation& table);

  // plan_subqueries.cpp
  using Evaluate = std::function<Relation(Relation seeds, const Vars& context)>;
  Relation join_apart(Relation input, const Pattern& pattern, const Evaluate& evaluate);
  Relation empty_solution();
  Relation modify(Relation seeds, const Vars& context, const Pattern& pattern, bool keeps_place);
  Relation fold(Relation table, Vars keys, const std::vector<algebra::Aggregate>& calls,
                const std::vector<algebra::Variable>& all);
  Relation group(const Relation& seeds, const Vars& context, const Pattern& pattern);

  // plan_sequences.cpp
  class SequencePlanner;
  Relation sequence(const Relation& seeds, const Pattern& pattern);
  Relation relate(const Relation& seeds, const algebra::Related& related);
  Relation with_time(Relation table, Var time, Var event);

  // plan_service.cpp
  Relation join_service(Relation input, const algebra::Service& service);
  void note_services(Conjunction::Block& block) const;

  // plan_paths.cpp
  Relation join_path(Relation input, const algebra::Path& path);
  PathSteps steps_of(const algebra::Path& path);

  [[nodiscard]] Var named(algebra::Variable variable) const { return naming_[index_of(variable)]; }
  [[nodiscard]] std::optional<Var> named(const algebra::Term& term) const;
  [[nodiscard]] Vars named(const std::vector<algebra::Variable>& variables) const;
  [[nodiscard]] Vars named(const QueryVariables& variables) const {
    return named(std::vector(variables.begin(), variables.end()));
  }
  [[nodiscard]] std::vector<algebra::Variable> visible_variables(const Pattern& pattern) const;
  [[nodiscard]] Vars graph_variables() const;

  const BoundQuery& query_;
  const Estimates& estimates_;
  bool optimize_;
  PlanBuilder builder_;
  Naming naming_;
  ActiveGraph active_;

  // Inside EXISTS, the variables of the row that is tested count as constants, and so are private to no pattern. Each
  // leads to the variable that keeps the row's value, which is itself if it is always bound.
  std::map<Var, Var> substituted_;

  Precomputed precomputed_;  // For the conditions of the conjunction that is being joined.

  bool is_pooled_ = false;     // What is being planned reads only the KB, and is evaluated once for a batch.
  std::optional<Var> serial_;  // See Resolver::serial.
};

// The most that the node's own expressions depend on, and that any in it or below it do.
Dependence own_dependence(const algebra::Pattern& pattern);
Dependence deep_dependence(const algebra::Pattern& pattern);

// True of an IRI, a blank node or a plain string.
Formula equals_only_itself(Var variable);

// Whether it has EXISTS or timestamp().
bool reads_triples(const algebra::Expression& expression);

// Whether another of the parts has yet to say which endpoint the block asks.
bool awaits_endpoint(const Relation& table, const Conjunction& parts, const Conjunction::Block& block);

// Without repeats.
inline Vars combined(Vars first, const Vars& second) {
  for (const Var variable : second) {
    if (std::ranges::find(first, variable) == first.end()) first.push_back(variable);
  }
  return first;
}

}  // namespace millrace
