// The interpreter for expression programs.
#pragma once

#include "kernels/expression.hpp"
#include "kernels/operators/table.hpp"
#include "kernels/values/comparison.hpp"

namespace millrace {

HOST_DEVICE inline Value exact_arithmetic(Opcode opcode, const Value& a, const Value& b) {
  Decimal result;
  bool fits = false;
  switch (opcode) {
    case Opcode::add: fits = add(a.decimal(), b.decimal(), result); break;
    case Opcode::subtract: fits = add(a.decimal(), {-b.exact, b.scale}, result); break;
    case Opcode::multiply: fits = multiply(a.decimal(), b.decimal(), result); break;
    default: fits = divide(a.decimal(), b.decimal(), result);
  }
  return fits ? Value::of(result, opcode == Opcode::divide ? ValueKind::decimal : greater(a.kind, b.kind)) : Value{};
}

// A double has more than twice a float's bits, so rounding its result again gives the right float.
HOST_DEVICE OUT_OF_LINE inline Value arithmetic(Opcode opcode, const Value& a, const Value& b) {
  if (!a.is_numeric() || !b.is_numeric()) return {};
  if (a.is_exact() && b.is_exact()) return exact_arithmetic(opcode, a, b);
  const ValueKind kind = greater(a.kind, b.kind);
  const double left = a.floating(kind == ValueKind::single_float);
  const double right = b.floating(kind == ValueKind::single_float);
  switch (opcode) {
    case Opcode::add: return Value::of(left + right, kind);
    case Opcode::subtract: return Value::of(left - right, kind);
    case Opcode::multiply: return Value::of(left * right, kind);
    default: return Value::of(left / right, kind);
  }
}

HOST_DEVICE inline Value with_sign(Value number, bool negate) {
  if (!number.is_numeric()) return {};
  number.term = unbound;
  if (negate) {
    number.exact = -number.exact;
    number.inexact = -number.inexact;
  }
  return number;
}

// `&&` is decided by one false operand and `||` by one true one, even beside an error.
HOST_DEVICE inline Value connective(const Value& a, const Value& b, bool deciding) {
  const auto decides = [&](const Value& side) { return !side.is_error() && (side.exact != 0) == deciding; };
  if (decides(a) || decides(b)) return Value::of(deciding);
  return a.is_error() || b.is_error() ? Value{} : Value::of(!deciding);
}

HOST_DEVICE inline Value ordered(Order order, bool or_equal) {
  return order == Order::error ? Value{} : Value::of(order == Order::less || (or_equal && order == Order::equal));
}

HOST_DEVICE inline Value unless_error(const Value& operand, bool truth) {
  return operand.is_error() ? Value{} : Value::of(truth);
}

struct Evaluator {
  BatchTerms terms;
  TableView table;
  const Instruction* code = nullptr;
  std::uint32_t length = 0;

  using Registers = Array<Value, expression_registers>;

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE Value truth(const Value& value) const {
    return effective_boolean(terms, value);
  }

  [[nodiscard]] HOST_DEVICE Value execute(const Instruction& step, const Registers& registers, Row row) const {
    const Value& a = registers[step.a];
    const Value& b = registers[step.b];
    switch (step.opcode) {
      case Opcode::constant: return step.constant;
      case Opcode::column: return value_of(terms, table.at(step.column, row));
      case Opcode::bound: return Value::of(table.at(step.column, row) != unbound);
      case Opcode::logical_not: {
        const Value operand = truth(a);
        return unless_error(operand, operand.exact == 0);
      }
      case Opcode::logical_and:
      case Opcode::logical_or: return connective(truth(a), truth(b), step.opcode == Opcode::logical_or);
      case Opcode::equal: return equals(terms, a, b);
      case Opcode::same_term: return same_term(terms, a, b);
      case Opcode::less:
      case Opcode::less_or_equal: return ordered(compare_values(terms, a, b), step.opcode == Opcode::less_or_equal);
      case Opcode::add:
      case Opcode::subtract:
      case Opcode::multiply:
      case Opcode::divide: return arithmetic(step.opcode, a, b);
      case Opcode::negate:
      case Opcode::unary_plus: return with_sign(a, step.opcode == Opcode::negate);
      case Opcode::is_iri: return unless_error(a, a.kind == ValueKind::iri);
      case Opcode::is_blank: return unless_error(a, a.kind == ValueKind::blank_node);
      case Opcode::is_literal: return unless_error(a, a.is_literal());
      case Opcode::is_numeric: return unless_error(a, a.is_numeric());
      case Opcode::coalesce: return a.is_error() ? b : a;
      case Opcode::choose: {
        const Value condition = truth(a);
        return condition.is_error() ? condition : registers[condition.exact != 0 ? step.b : step.c];
      }
    }
    return {};
  }

  HOST_DEVICE OUT_OF_LINE Value operator()(Row row) const {
    Registers registers;
    for (std::uint32_t i = 0; i < length; ++i) registers[code[i].target] = execute(code[i], registers, row);
    return registers[code[length - 1].target];
  }

  // As a FILTER sees it: an error is false. No code at all is true.
  [[nodiscard]] HOST_DEVICE bool holds(Row row) const { return length == 0 || truth((*this)(row)).exact != 0; }
};

}  // namespace millrace
