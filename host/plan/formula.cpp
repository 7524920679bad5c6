#include "host/plan/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/functions/catalog.hpp"
#include "kernels/functions/entropy.hpp"

namespace millrace {
namespace {

using algebra::Operator;
using functions::Twist;

constexpr std::string_view xpath_functions = "<http://www.w3.org/2005/xpath-functions#";

bool reads_column(Opcode opcode) {
  return opcode == Opcode::column || opcode == Opcode::bound || opcode == Opcode::serial ||
         opcode == Opcode::event_time;
}
bool reads_data(const algebra::Expression& expression) {
  return expression.pattern || expression.op == Operator::timestamp;
}

// Unlike a list in braces, this does not copy the operand.
std::vector<Formula> only(Formula operand) {
  std::vector<Formula> operands;
  operands.push_back(std::move(operand));
  return operands;
}

Formula staged(StagedFunction function, std::vector<Formula> operands) {
  return {.opcode = Opcode::staged, .operands = std::move(operands), .function = std::move(function)};
}

// Whether its value, unless it is an error, has text that lies in some table already.
bool has_text(const Formula& formula) {
  if (gives_operand(formula.opcode)) {
    const auto choices = std::span(formula.operands).subspan(formula.opcode == Opcode::choose ? 1 : 0);
    return std::ranges::all_of(choices, has_text);
  }
  if (formula.opcode == Opcode::staged) return std::holds_alternative<TermRecipe>(formula.function);
  return formula.opcode == Opcode::column || formula.constant.term != unbound || gives_excerpt(formula.opcode);
}

// Whether working it out again costs less than spelling its value as a term.
bool is_calculation(const Formula& formula) {
  constexpr std::array cheap{Opcode::constant, Opcode::column, Opcode::add,      Opcode::subtract,   Opcode::multiply,
                             Opcode::divide,   Opcode::negate, Opcode::absolute, Opcode::square_root};
  return (formula.gives_scalar || std::ranges::count(cheap, formula.opcode) > 0) &&
         std::ranges::all_of(formula.operands, is_calculation);
}

Formula constant(const Dictionary& terms, std::string_view spelling) {
  return Formula::of(value_of({terms.view(), {.first = terms.view().end()}}, terms.find(spelling)));
}

// Where the first expression ends of the innermost node that evaluates `call`; 0 if that is not below `pattern`.
std::size_t scope_of(const algebra::Expression& call, const algebra::Pattern& pattern) {
  const std::vector<const algebra::Expression*> own = expressions_of(pattern);
  std::size_t scope = 0;
  for (std::vector<const algebra::Expression*> unvisited = own; !unvisited.empty();) {
    const algebra::Expression& part = *unvisited.back();
    unvisited.pop_back();
    if (part.op == call.op && part.range.end == call.range.end) return own.front()->range.end;
    if (part.pattern) scope = std::max(scope, scope_of(call, *part.pattern));
    for (const algebra::Expression& operand : part.operands) unvisited.push_back(&operand);
  }
  for (const algebra::Pattern* input : inputs_of(pattern)) scope = std::max(scope, scope_of(call, *input));
  return scope;
}

// One node's calls of BNODE with a string share their entropy, so that one string gives one blank node within a
// solution. Another node numbers its solutions afresh.
Formula entropy(const algebra::Expression& call, const Resolver& resolver) {
  functions::Entropy seed;
  for (const unsigned char byte : resolver.query.text) seed.absorb(byte);
  seed.absorb(call.operands.size());
  seed.absorb(call.operands.empty() ? call.range.end : scope_of(call, *resolver.query.pattern));
  const Formula serial = resolver.serial ? Formula::of(*resolver.serial, Opcode::serial) : Formula::of(Value{});
  Formula formula = Formula::of(Opcode::entropy, {Formula::of(seed.value()), serial});
  // A plain query's time is the clock's. Its blank nodes are local to its result, and need not differ from run to run.
  formula.detail = call.op != Operator::bnode || !resolver.query.windows.empty() ? 1 : 0;
  return formula;
}

std::vector<Formula> arguments_of(const algebra::Expression& call, Twist twist, const Resolver& resolver) {
  std::vector<Formula> arguments;
  if (twist == Twist::after_entropy) arguments.push_back(entropy(call, resolver));
  for (const algebra::Expression& operand : call.operands) {
    arguments.push_back(resolve(operand, resolver));
    if (twist == Twist::on_strings)
      arguments.back() = staged(TermRecipe::string_cast, only(std::move(arguments.back())));
  }
  if (twist == Twist::swapped) std::ranges::reverse(arguments);
  if (twist == Twist::on_integer) {
    arguments = only(Formula::of(Opcode::cast, std::move(arguments)));
    arguments.front().detail = static_cast<std::uint32_t>(ValueKind::integer);
    arguments.push_back(constant(resolver.terms, call.constant));
  }
  if (twist == Twist::in_utc_by_default && arguments.size() == 1) {
    arguments.push_back(Formula::of(Value{.kind = ValueKind::day_time_duration}));
  }
  return arguments;
}

Formula resolve_call(const algebra::Expression& call, const Resolver& resolver) {
  const functions::Function function = functions::find_function(resolver.query, call);
  if (const auto* value = std::get_if<Value>(&function.method)) return Formula::of(*value);
  std::vector<Formula> arguments = arguments_of(call, function.twist, resolver);
  if (const auto* recipe = std::get_if<TermRecipe>(&function.method)) return staged(*recipe, std::move(arguments));
  if (const auto* body = std::get_if<functions::HostBody>(&function.method)) {
    const bool has_base = call.op == Operator::iri && !call.constant.empty();
    const functions::CallSite site{place_of(resolver.query, call.range),
                                   has_base ? call.constant : resolver.query.base};
    Formula formula = staged([site, run = *body](const BatchTerms& terms,
                                                 std::span<const Value> values) { return run({site, terms, values}); },
                             std::move(arguments));
    formula.gives_scalar = call.op == Operator::call && !call.constant.starts_with(xpath_functions);
    return formula;
  }
  const Opcode opcode = std::get<Opcode>(function.method);
  if (opcode == Opcode::text && !has_text(arguments.front()))
    return staged(TermRecipe::lexical_form, std::move(arguments));
  Formula formula = Formula::of(opcode, std::move(arguments));
  formula.detail = function.detail;
  formula.is_in_list = call.op == Operator::in || call.op == Operator::not_in;
  if (function.twist == Twist::negated) return Formula::of(Opcode::logical_not, only(std::move(formula)));
  return formula;
}

Formula end_of_match(const algebra::Expression& call, Opcode choice, const Naming& naming) {
  std::vector<Formula> times;
  times.reserve(call.operands.size());
  for (const algebra::Expression& instant : call.operands)
    times.push_back(Formula::of(naming[index_of(instant.variable)], Opcode::event_time));
  return Formula::of(choice, std::move(times));
}

Formula time_of_match(const algebra::Expression& call, const Naming& naming) {
  const Formula start = end_of_match(call, Opcode::earlier, naming);
  const Formula end = end_of_match(call, Opcode::later, naming);
  if (call.op == Operator::duration) return Formula::of(Opcode::subtract, {end, start});
  return call.op == Operator::start_time ? start : end;
}

// The operand that needs most registers is evaluated first and held, so that depth alone costs none.
class Compiler {
 public:
  Compiler(const std::function<std::uint32_t(Var)>& column_of, Code& program)
      : column_of_(column_of), program_(program) {}

  // The operands of staged calls are programs of their own, which come before it.
  Slice append(const Formula& formula) {
    emit(formula, 0);
    const auto begin = static_cast<std::uint32_t>(program_.instructions.size());
    program_.instructions.insert(program_.instructions.end(), code_.begin(), code_.end());
    return {begin, static_cast<std::uint32_t>(code_.size())};
  }

 private:
  // Leaves the value in register `target`, and uses none below it.
  void emit(const Formula& formula, unsigned target) {
    const std::vector<Formula>& operands = formula.operands;
    if (formula.opcode == Opcode::staged) {
      emit_staged(formula, target);
      return;
    }
    if (operands.empty()) {
      emit_leaf(formula, target);
      return;
    }
    const auto held =
        static_cast<std::size_t>(std::ranges::max_element(operands, {}, &Formula::need) - operands.begin());
    emit(operands[held], target);
    const auto operand = [&](std::size_t i, unsigned spare) {
      if (i != held) emit(operands[i], spare);
      return i == held ? target : spare;
    };

    const unsigned first = operand(0, target + 1);
    if (formula.is_in_list) {
      emit_leaf(Formula::of(Value::of(false)), first + 1);
      for (std::size_t i = 1; i < operands.size(); ++i) {
        add(Opcode::equal, first + 2, first, operand(i, first + 2));
        add(Opcode::logical_or, first + 1, first + 1, first + 2);
      }
      add(Opcode::coalesce, target, first + 1, first + 1);
    } else if (formula.opcode == Opcode::choose || formula.opcode == Opcode::substring) {
      const unsigned second = operand(1, first + 1);
      add(formula.opcode, target, first, second, operand(2, std::max(first, second) + 1));
    } else if (operands.size() == 1) {
      add(formula.opcode, target, first, first);
    } else {
      for (unsigned i = 1, total = first; i < operands.size(); total = code_.back().target, ++i) {
        add(formula.opcode, i < held ? total : target, total, operand(i, total + 1));
      }
    }
    code_.back().detail = formula.detail;
  }

  void emit_staged(const Formula& formula, unsigned target) {
    StagedCall call{formula.function};
    for (const Formula& operand : formula.operands) call.operands.push_back(compile(operand, column_of_, program_));
    add(Opcode::staged, target, 0, 0);
    code_.back().column = staged_++;
    code_.back().detail = static_cast<std::uint32_t>(program_.calls.size());
    program_.calls.push_back(std::move(call));
  }

  void emit_leaf(const Formula& leaf, unsigned target) {
    const std::uint32_t column = reads_column(leaf.opcode) ? column_of_(leaf.variable) : no_column;
    add(column == no_column && leaf.opcode != Opcode::now ? Opcode::constant : leaf.opcode, target, 0, 0);
    code_.back().column = column;
    code_.back().constant = leaf.opcode == Opcode::bound ? Value::of(false) : leaf.constant;
  }

  void add(Opcode opcode, unsigned target, unsigned a, unsigned b, unsigned c = 0) {
    if (target >= expression_registers) {
      throw LimitError(
          fmt::format("an expression needs more than {} intermediate values at once", expression_registers),
          "compute a part of it with BIND");
    }
    const auto narrow = [](unsigned number) { return static_cast<std::uint8_t>(number); };
    code_.push_back({.opcode = opcode, .target = narrow(target), .a = narrow(a), .b = narrow(b), .c = narrow(c)});
  }

  const std::function<std::uint32_t(Var)>& column_of_;
  Code& program_;
  std::vector<Instruction> code_;
  std::uint32_t staged_ = 0;
};

}  // namespace

Formula Formula::of(Opcode opcode, std::vector<Formula> operands) {
  Formula formula{.opcode = opcode, .operands = std::move(operands), .need = 0};
  for (const Formula& operand : formula.operands) {
    formula.need = operand.need == formula.need ? formula.need + 1 : std::max(formula.need, operand.need);
  }
  return formula;
}

void Formula::add_variables(VarSet& variables) const {
  if (reads_column(opcode)) variables.insert(variable);
  for (const Formula& operand : operands) operand.add_variables(variables);
}

std::optional<Fold> fold_of(algebra::AggregateFunction function) {
  switch (function) {
    case algebra::AggregateFunction::count: return Fold::count;
    case algebra::AggregateFunction::sum: return Fold::sum;
    case algebra::AggregateFunction::avg: return Fold::average;
    case algebra::AggregateFunction::min: return Fold::minimum;
    case algebra::AggregateFunction::max: return Fold::maximum;
    case algebra::AggregateFunction::sample: return Fold::sample;
    case algebra::AggregateFunction::group_concat: return Fold::concatenation;
    default: return std::nullopt;
  }
}

void bind_expression(const algebra::Query& query, const algebra::Expression& expression, Dictionary& terms) {
  if (expression.op == Operator::constant) {
    terms.intern(expression.constant);
  } else if (expression.op != Operator::variable && expression.op != Operator::bound && !reads_data(expression) &&
             !is_time_of_match(expression.op)) {
    const functions::Function function = functions::find_function(query, expression);
    if (function.check != nullptr) function.check(query, expression);
    if (function.twist == Twist::on_integer) terms.intern(expression.constant);
  }
  for (const algebra::Expression& operand : expression.operands) bind_expression(query, operand, terms);
}

Dependence dependence_of(const algebra::Expression& expression) {
  Dependence most = expression.op == Operator::now ? Dependence::evaluation : Dependence::none;
  for (const Operator fresh : {Operator::rand, Operator::bnode, Operator::uuid, Operator::struuid}) {
    if (expression.op == fresh) most = Dependence::solution;
  }
  for (const algebra::Expression& operand : expression.operands) most = std::max(most, dependence_of(operand));
  return most;
}

Formula resolve(const algebra::Expression& expression, const Resolver& resolver) {
  const Naming& naming = resolver.naming;
  if (resolver.precomputed != nullptr && resolver.precomputed->contains(&expression))
    return Formula::of(resolver.precomputed->at(&expression));
  if (reads_data(expression)) return resolver.look_up(expression);
  if (expression.op == Operator::variable) return Formula::of(naming[index_of(expression.variable)]);
  if (expression.op == Operator::bound)
    return Formula::of(naming[index_of(expression.operands.front().variable)], Opcode::bound);
  if (expression.op == Operator::constant) return constant(resolver.terms, expression.constant);
  if (is_time_of_match(expression.op)) return time_of_match(expression, naming);
  return resolve_call(expression, resolver);
}

std::optional<Formula> ahead_of_binding(const Formula& condition, Var variable, const Formula& value) {
  const auto reads = [&](const Formula& formula) {
    VarSet read;
    formula.add_variables(read);
    return read.contains(variable);
  };
  if (!reads(condition)) return condition;
  const bool compares = condition.opcode == Opcode::less || condition.opcode == Opcode::less_or_equal;
  if (!compares || !is_calculation(value) || std::max(value.need, condition.need) > expression_registers / 2)
    return std::nullopt;
  std::vector<Formula> operands = condition.operands;
  for (Formula& operand : operands) {
    if (!reads(operand)) continue;
    if (operand.opcode != Opcode::column) return std::nullopt;
    operand = value;
  }
  return Formula::of(condition.opcode, std::move(operands));
}

Slice compile(const Formula& formula, const std::function<std::uint32_t(Var)>& column_of, Code& code) {
  return Compiler(column_of, code).append(formula);
}

}  // namespace millrace
