// SPARQL's equality and order (sections 17.3 and 15.1), and the effective boolean value (17.2.2).
#pragma once

#include "kernels/values/value.hpp"

namespace millrace {

enum class Order : std::int8_t {
  less = -1,
  equal = 0,
  greater = 1,
  unordered = 2,  // NaN: every comparison but != is false.
  error = 3,
};

HOST_DEVICE inline int compare_bytes(ByteCursor a, ByteCursor b) {
  for (; !a.done() && !b.done(); ++a.at, ++b.at) {
    if (*a.at != *b.at) return three_way(static_cast<unsigned char>(*a.at), static_cast<unsigned char>(*b.at));
  }
  return three_way(!a.done(), !b.done());
}

// The next byte that a canonically escaped lexical form stands for.
HOST_DEVICE inline unsigned take_unescaped(ByteCursor& text) {
  if (!text.accept('\\')) return static_cast<unsigned char>(*text.at++);
  const char letter = *text.at++;
  switch (letter) {
    case 'b': return '\b';
    case 't': return '\t';
    case 'n': return '\n';
    case 'f': return '\f';
    case 'r': return '\r';
    case 'u': break;
    default: return static_cast<unsigned char>(letter);
  }
  text.at += 4;  // Only ASCII controls are written this way.
  const char low = text.at[-1];
  return static_cast<unsigned>(((text.at[-2] - '0') * 16) + (low <= '9' ? low - '0' : low - 'A' + 10));
}

// By code point, which is the order of UTF-8 bytes.
HOST_DEVICE inline int compare_lexical(ByteCursor a, ByteCursor b) {
  while (!a.done() && !b.done()) {
    const unsigned left = take_unescaped(a);
    const unsigned right = take_unescaped(b);
    if (left != right) return three_way(left, right);
  }
  return three_way(!a.done(), !b.done());
}

HOST_DEVICE inline Order compare_numbers(const Value& a, const Value& b) {
  if (a.is_exact() && b.is_exact()) return static_cast<Order>(compare(a.decimal(), b.decimal()));
  const bool single = greater(a.kind, b.kind) == ValueKind::single_float;
  const double left = a.floating(single);
  const double right = b.floating(single);
  return is_nan(left) || is_nan(right) ? Order::unordered : static_cast<Order>(three_way(left, right));
}

// A time with no zone may be in any, so it has no order with a zoned time within 14 hours (XML Schema, 3.2.7.4).
HOST_DEVICE inline Order compare_instants(const Value& a, const Value& b) {
  const Uint128 doubt = Uint128{attoseconds_per_second} * 14 * 3600;
  if (a.has_zone != b.has_zone && magnitude_of(a.exact - b.exact) <= doubt) return Order::error;
  return static_cast<Order>(three_way(a.exact, b.exact));
}

// What <, <=, > and >= see.
HOST_DEVICE OUT_OF_LINE inline Order compare_values(const BatchTerms& terms, const Value& a, const Value& b) {
  if (a.is_numeric() && b.is_numeric()) return compare_numbers(a, b);
  if (a.kind != b.kind) return Order::error;
  if (a.kind == ValueKind::boolean) return static_cast<Order>(three_way(a.exact, b.exact));
  if (a.kind == ValueKind::date_time || a.kind == ValueKind::date) return compare_instants(a, b);
  if (a.kind != ValueKind::string && a.kind != ValueKind::language_string) return Order::error;
  const LiteralParts left = split_literal(terms[a.term]);
  const LiteralParts right = split_literal(terms[b.term]);
  if (compare_bytes(left.suffix, right.suffix) != 0) return Order::error;
  return static_cast<Order>(compare_lexical(left.lexical, right.lexical));
}

// SPARQL's `=`. Literals of two different known types are unequal; with an unknown type that cannot be told.
HOST_DEVICE inline Value equals(const BatchTerms& terms, const Value& a, const Value& b) {
  if (a.is_error() || b.is_error()) return {};
  const bool by_value = a.kind == b.kind && a.kind >= ValueKind::boolean && a.kind <= ValueKind::date;
  if (by_value || (a.is_numeric() && b.is_numeric())) {
    const Order order = compare_values(terms, a, b);
    return order == Order::error ? Value{} : Value::of(order == Order::equal);
  }
  if (a.term == b.term && a.term != unbound) return Value::of(true);
  const bool tagged = a.kind == ValueKind::language_string || b.kind == ValueKind::language_string;
  const bool unknown = greater(a.kind, b.kind) >= ValueKind::ill_formed;
  return a.is_literal() && b.is_literal() && unknown && !tagged ? Value{} : Value::of(false);
}

HOST_DEVICE OUT_OF_LINE inline Value same_term(const BatchTerms& terms, const Value& a, const Value& b) {
  if (a.is_error() || b.is_error()) return {};
  if (a.term != unbound && b.term != unbound) return Value::of(a.term == b.term);
  ComputedText left;
  ComputedText right;
  return Value::of((a.term != unbound ? terms[a.term] : spell(a, left)) ==
                   (b.term != unbound ? terms[b.term] : spell(b, right)));
}

// A boolean, or an error.
HOST_DEVICE inline Value effective_boolean(const BatchTerms& terms, const Value& value) {
  if (value.kind == ValueKind::boolean || value.is_exact()) return Value::of(value.exact != 0);
  if (value.is_numeric()) return Value::of(value.inexact != 0 && !is_nan(value.inexact));
  if (value.kind == ValueKind::string || value.kind == ValueKind::language_string) {
    return Value::of(terms[value.term].bytes()[1] != '"');
  }
  return value.kind == ValueKind::ill_formed ? Value::of(false) : Value{};
}

// Promotion alone is not transitive. Comparing as doubles, then exact numbers first, is; NaN comes last.
HOST_DEVICE inline int rank_numbers(const Value& a, const Value& b) {
  if (a.is_exact() && b.is_exact()) return compare(a.decimal(), b.decimal());
  const double left = a.floating(false);
  const double right = b.floating(false);
  if (is_nan(left) || is_nan(right)) return three_way(is_nan(left), is_nan(right));
  return left != right ? three_way(left, right) : three_way(!a.is_exact(), !b.is_exact());
}

// A total order of terms that extends ORDER BY's. Ties go by bytes, so that no result depends on ids or arrival.
HOST_DEVICE OUT_OF_LINE inline int rank_terms(const BatchTerms& terms, const Value& a, const Value& b) {
  if (a.term == b.term) return 0;
  int order = a.is_numeric() && b.is_numeric() ? rank_numbers(a, b) : three_way(a.kind, b.kind);
  if (order == 0 && !a.is_numeric()) order = three_way(a.exact, b.exact);
  if (order != 0) return order;
  const Spelling left = terms[a.term];
  const Spelling right = terms[b.term];
  if (a.is_literal()) order = compare_lexical(split_literal(left).lexical, split_literal(right).lexical);
  if (order != 0) return order;
  const unsigned bracket = a.kind == ValueKind::iri ? 1 : 0;
  return compare_bytes({left.bytes(), left.bytes() + left.size - bracket},
                       {right.bytes(), right.bytes() + right.size - bracket});
}

}  // namespace millrace
