// An expression with its names resolved, and its translation into the engines' instructions.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "host/query/algebra.hpp"
#include "kb/dictionary.hpp"
#include "kernels/program.hpp"

namespace millrace {

// A variable of a plan: one of the query's, by its index, or one that the planner adds.
using Var = std::uint32_t;
using VarSet = std::set<Var>;

// Which of the plan's variables each of the query's stands for, in some part of the query.
using Naming = std::vector<Var>;

struct Formula {
  Opcode opcode = Opcode::constant;
  std::vector<Formula> operands;  // A binary opcode folds any number of them from the left.
  Var variable = 0;               // Of `column` and `bound`.
  Value constant;
  bool is_in_list = false;  // IN: `equal`, of the first operand and any other.
  unsigned need = 1;        // About how many registers it takes.

  static Formula of(Var variable, Opcode opcode = Opcode::column) { return {.opcode = opcode, .variable = variable}; }
  static Formula of(Value constant) { return {.constant = constant}; }
  static Formula of(Opcode opcode, std::vector<Formula> operands);

  void add_variables(VarSet& variables) const;
};

bool is_evaluated(algebra::Operator op);
std::optional<Fold> fold_of(algebra::AggregateFunction function);

// The expression's constants must be in `terms`.
Formula resolve(const algebra::Expression& expression, const Naming& naming, const Dictionary& terms);

// Appends the instructions. `column_of` gives no_column for a variable that the table lacks.
Slice compile(const Formula& formula, const std::function<std::uint32_t(Var)>& column_of,
              std::vector<Instruction>& code);

}  // namespace millrace
