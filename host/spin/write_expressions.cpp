#include <fmt/format.h>

#include <algorithm>

#include "host/spin/names.hpp"
#include "host/spin/spin_writer.hpp"
#include "io/text/unicode.hpp"

namespace millrace::spin {
namespace {

std::string spin_name_of(algebra::Operator op) {
  const auto* const listed = std::ranges::find(function_names, op, &FunctionName::op);
  if (listed != function_names.end()) return std::string(listed->name);
  return ascii_lowered(fmt::format("sp:{}", name_of(op)));
}

}  // namespace

Piece SpinWriter::expression(const algebra::Expression& call) {
  using algebra::Operator;
  if (call.op == Operator::constant) return constant(call.constant);
  if (call.op == Operator::variable) {
    const auto found = aggregates_.find(call.variable);
    return found != aggregates_.end() ? aggregate(*found->second) : term(call.variable);
  }
  const std::string type = call.op == Operator::call ? constant(call.constant).text : spin_name_of(call.op);
  if (call.op == Operator::call && call.constant.starts_with("<http://spinrdf.org/sp#"))
    refuse(call.range, "a function in its own namespace");
  if (call.pattern) return layout_.node(type, {{"sp:elements", group(*call.pattern)}});

  std::span<const algebra::Expression> operands = call.operands;
  if (call.op == Operator::bound && aggregates_.contains(operands.front().variable))
    operands = aggregates_.at(operands.front().variable)->arguments;  // The parser's own SAMPLE.
  Properties properties;
  for (const algebra::Expression& operand : operands) {
    if (is_folded(call.op) && properties.size() == 2) properties = {{"sp:arg1", layout_.node(type, properties)}};
    properties.emplace_back(fmt::format("sp:arg{}", properties.size() + 1), expression(operand));
  }
  return layout_.node(type, std::move(properties));
}

Piece SpinWriter::aggregate(const algebra::Aggregate& call) {
  if (call.function == algebra::AggregateFunction::custom) refuse(call.range, name_of(call.function));
  Properties properties;
  if (call.distinct) properties.emplace_back("sp:distinct", Piece{"true"});
  if (!call.arguments.empty()) properties.emplace_back("sp:expression", expression(call.arguments.front()));
  if (call.separator != " ") properties.emplace_back("sp:separator", string_piece(call.separator));
  return layout_.node(aggregate_names.at(static_cast<std::size_t>(call.function)), std::move(properties));
}

}  // namespace millrace::spin
