// The interpreter for expression programs.
#pragma once

#include "kernels/engine.hpp"
#include "kernels/functions/casts.hpp"
#include "kernels/functions/entropy.hpp"
#include "kernels/functions/strings.hpp"
#include "kernels/operators/table.hpp"
#include "kernels/values/comparison.hpp"

namespace millrace {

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

HOST_DEVICE inline Value date_time_of(Nanoseconds time) {
  return {.exact = Int128{time} * 1'000'000'000, .kind = ValueKind::date_time, .zone = 0};
}

struct Evaluator {
  BatchTerms terms;
  TableView table;
  const Instruction* code = nullptr;
  std::uint32_t length = 0;
  const Value* staged = nullptr;  // The results of the code's staged calls, one column after the other.
  const Moment* moments = nullptr;
  const Nanoseconds* event_times = nullptr;

  using Registers = Array<Value, expression_registers>;

  [[nodiscard]] HOST_DEVICE OUT_OF_LINE Value truth(const Value& value) const {
    return effective_boolean(terms, value);
  }

  [[nodiscard]] HOST_DEVICE const Moment& moment(Row row) const { return moments[table.interval(row).begin]; }

  [[nodiscard]] HOST_DEVICE static Value entropy(const Value& seed, const Value& serial, Moment when) {
    functions::Entropy entropy(seed);
    entropy.absorb(static_cast<std::uint64_t>(when.nanoseconds));
    entropy.absorb(when.repeat);
    entropy.absorb(static_cast<std::uint64_t>(serial.exact));
    return entropy.value();
  }

  // Apart from execute(), so that the loop over the commonest instructions stays small.
  [[nodiscard]] [[gnu::noinline]] HOST_DEVICE Value call(const Instruction& step, const Registers& registers,
                                                         Row row) const {
    const Value& a = registers[step.a];
    const Value& b = registers[step.b];
    switch (step.opcode) {
      case Opcode::serial: return Value::of_integer(table.at(step.column, row));
      case Opcode::staged: return staged[(std::size_t{step.column} * table.extent.most) + row];
      case Opcode::now: return date_time_of(moment(row).nanoseconds);
      case Opcode::event_time: {
        const std::uint32_t event = table.at(step.column, row);
        return event == unbound ? Value{} : date_time_of(event_times[event]);
      }
      case Opcode::earlier: return a.is_error() || (!b.is_error() && b.exact < a.exact) ? b : a;
      case Opcode::later: return a.is_error() || (!b.is_error() && b.exact > a.exact) ? b : a;
      case Opcode::entropy: return entropy(a, b, step.detail != 0 ? moment(row) : Moment{});
      case Opcode::add:
      case Opcode::subtract:
      case Opcode::multiply:
      case Opcode::divide: return functions::time_arithmetic(step.opcode, a, b);
      case Opcode::cast: return functions::cast(terms, a, static_cast<ValueKind>(step.detail));
      case Opcode::absolute: return functions::absolute(a);
      case Opcode::round: return functions::rounded(a, static_cast<Rounding>(step.detail));
      case Opcode::square_root: return functions::square_root(a);
      case Opcode::random: return Value::of(functions::Entropy(a).fraction(), ValueKind::double_float);
      case Opcode::instant_field: return functions::instant_field(a, static_cast<TimeField>(step.detail));
      case Opcode::duration_field: return functions::duration_field(a, static_cast<TimeField>(step.detail));
      case Opcode::timezone: return functions::timezone_of(a);
      case Opcode::adjust_timezone: return functions::adjust_timezone(a, b);
      case Opcode::length: return functions::length(terms, a);
      case Opcode::language_matches: return functions::language_matches(terms, a, b);
      case Opcode::text: return functions::text(terms, a);
      case Opcode::language: return functions::language(terms, a);
      case Opcode::datatype: return functions::datatype(terms, a);
      case Opcode::substring_from:
      case Opcode::substring:
        return functions::substring(terms, a, b, step.opcode == Opcode::substring ? &registers[step.c] : nullptr);
      default: return functions::search(terms, step.opcode, a, b);
    }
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
      case Opcode::divide:
        if (a.is_numeric() && b.is_numeric()) return functions::arithmetic(step.opcode, a, b);
        break;
      case Opcode::negate:
      case Opcode::unary_plus: return functions::signed_copy(a, step.opcode == Opcode::negate);
      case Opcode::is_iri: return unless_error(a, a.kind == ValueKind::iri);
      case Opcode::is_blank: return unless_error(a, a.kind == ValueKind::blank_node);
      case Opcode::is_literal: return unless_error(a, a.is_literal());
      case Opcode::is_numeric: return unless_error(a, a.is_numeric());
      case Opcode::coalesce: return a.is_error() ? b : a;
      case Opcode::choose: {
        const Value condition = truth(a);
        return condition.is_error() ? condition : registers[condition.exact != 0 ? step.b : step.c];
      }
      default: break;
    }
    return call(step, registers, row);
  }

  HOST_DEVICE OUT_OF_LINE Value operator()(Row row) const {
    // Each register is written before it is read, and clearing them all would take longer than most programs.
    union Uncleared {
      Registers registers;
      HOST_DEVICE Uncleared() {}  // NOLINT(modernize-use-equals-default,cppcoreguidelines-pro-type-member-init)
    } room;
    Registers& registers = room.registers;
    for (std::uint32_t i = 0; i < length; ++i) registers[code[i].target] = execute(code[i], registers, row);
    return registers[code[length - 1].target];
  }

  // As a FILTER sees it: an error is false. No code at all is true.
  [[nodiscard]] HOST_DEVICE bool holds(Row row) const { return length == 0 || truth((*this)(row)).exact != 0; }
};

}  // namespace millrace
