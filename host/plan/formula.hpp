// An expression with its names resolved, and its translation into the engines' instructions.
#pragma once

#include <functional>
#include <map>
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
  Var variable = 0;               // Of `column`, `bound`, `serial` and `event_time`.
  Value constant;
  std::uint32_t detail = 0;   // As in Instruction.
  StagedFunction function;    // Of `staged`.
  bool is_in_list = false;    // IN: `equal`, of the first operand and any other.
  bool gives_scalar = false;  // Of `staged`: a function of numbers or points, which makes no text.
  unsigned need = 1;          // About how many registers it takes.

  static Formula of(Var variable, Opcode opcode = Opcode::column) { return {.opcode = opcode, .variable = variable}; }
  static Formula of(Value constant) { return {.constant = constant}; }
  static Formula of(Opcode opcode, std::vector<Formula> operands);

  void add_variables(VarSet& variables) const;
};

// Adds the constants that the expression needs to `terms`, and refuses a function that is not known. It does not look
// into the patterns of EXISTS.
void bind_expression(const algebra::Query& query, const algebra::Expression& expression, Dictionary& terms);

// What an expression's value depends on besides its variables. Each includes the one before.
enum class Dependence : std::uint8_t {
  none,
  evaluation,  // NOW(): each row must hold for one evaluation only.
  solution,    // RAND(), BNODE(), UUID() and STRUUID(): they also need Resolver::serial.
};
Dependence dependence_of(const algebra::Expression& expression);

// Parts of expressions whose values are in columns already.
using Precomputed = std::map<const algebra::Expression*, Var>;

struct Resolver {
  const algebra::Query& query;
  const Dictionary& terms;  // As bind_expression() left them.
  const Naming& naming;

  // Gives what stands for EXISTS, NOT EXISTS or timestamp(), which read data and so are the planner's work.
  std::function<Formula(const algebra::Expression&)> look_up;

  // Its column holds no term, but a number that tells an evaluation's solutions apart and is the same on every replay.
  std::optional<Var> serial;

  const Precomputed* precomputed = nullptr;
};

Formula resolve(const algebra::Expression& expression, const Resolver& resolver);

// A condition that gives before `variable` is bound to `value` what this one gives after. There is none where it would
// have to make text twice.
std::optional<Formula> ahead_of_binding(const Formula& condition, Var variable, const Formula& value);

// Appends the instructions. `column_of` gives no_column for a variable that the table lacks.
Slice compile(const Formula& formula, const std::function<std::uint32_t(Var)>& column_of, Code& code);

// Nothing for a custom aggregate.
std::optional<Fold> fold_of(algebra::AggregateFunction function);

}  // namespace millrace
