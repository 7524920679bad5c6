// A query as an order of operations on named variables. Lowering it to a Program assigns the columns.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/plan/bound_query.hpp"
#include "host/plan/formula.hpp"
#include "kernels/program.hpp"

namespace millrace {

namespace plan {

// As in a JoinStep, except that the value of a slot that is no constant or repeat is a variable.
struct Probe {
  TableNumber input = 0;
  std::size_t leaf = 0;
  std::array<Slot, 3> slots;
  bool in_window = false;
  bool in_kb = false;
};

struct Filter {
  TableNumber input = 0;
  Formula condition;
};

struct Union {
  std::vector<TableNumber> inputs;
};

// Binds `variable` to each row's number.
struct Number {
  TableNumber input = 0;
  Var variable = 0;
};

struct Unmatched {
  TableNumber input = 0;
  TableNumber matches = 0;
  Var origin = 0;
};

// It replaces the variable's value, if there is one.
struct Extend {
  TableNumber input = 0;
  Var variable = 0;
  Formula value;
};

// The only operation whose columns are fixed: these, in this order.
struct Project {
  TableNumber input = 0;
  std::vector<Var> variables;
};

// The input of these two is a Project, which for a Group starts with its keys.
struct Distinct {
  TableNumber input = 0;
};

struct Group {
  struct Aggregate {
    Fold fold = Fold::count;
    bool distinct = false;
    std::optional<Var> argument;
    std::vector<Var> identity;
    Var result = 0;
  };
  TableNumber input = 0;
  std::vector<Var> keys;
  std::vector<Aggregate> aggregates;
};

struct Operation {
  std::variant<Probe, Filter, Union, Number, Unmatched, Extend, Project, Distinct, Group> kind;
  double rows = 0;   // Estimated, for one window.
  std::string note;  // For people.
};

}  // namespace plan

// Operation n makes table n + 1, as in a Program.
using Plan = std::vector<plan::Operation>;

Program lower(const Plan& plan, const BoundQuery& query);

// One line to an operation.
std::string describe(const Plan& plan, const BoundQuery& query);

}  // namespace millrace
