// The functions on terms and strings that need no room for their result (SPARQL 1.1, sections 17.4.2 and 17.4.3).
//
// They step through a text by the bytes that it stands for, so that nothing matches half of an escape.
#pragma once

#include <cstring>

#include "kernels/functions/numbers.hpp"
#include "kernels/values/text.hpp"

namespace millrace::functions {

HOST_DEVICE constexpr unsigned ascii_lower(unsigned byte) { return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte; }
HOST_DEVICE constexpr bool is_letter(unsigned byte) { return ascii_lower(byte) >= 'a' && ascii_lower(byte) <= 'z'; }
HOST_DEVICE constexpr bool is_alphanumeric(unsigned byte) { return is_letter(byte) || (byte >= '0' && byte <= '9'); }

// Returns how many code points it skipped.
HOST_DEVICE OUT_OF_LINE inline std::uint32_t skip_characters(ByteCursor& text, std::uint32_t most) {
  std::uint32_t count = 0;
  for (; count < most && !text.done(); ++count) {
    take_unescaped(text);
    while (!text.done() && (static_cast<unsigned char>(*text.at) & 0xC0U) == 0x80) ++text.at;
  }
  return count;
}

// Leaves `text` anywhere if it fails.
HOST_DEVICE inline bool take_prefix(ByteCursor& text, ByteCursor prefix) {
  while (!prefix.done()) {
    if (text.done() || take_unescaped(text) != take_unescaped(prefix)) return false;
  }
  return true;
}

HOST_DEVICE inline Value text(const BatchTerms& terms, const Value& value) {
  if (value.kind == ValueKind::string) return value;
  return value.kind < ValueKind::iri ? Value{} : part_of(terms, value, text_of(terms, value), ValueKind::string);
}

HOST_DEVICE inline Value language(const BatchTerms& terms, const Value& literal) {
  if (literal.kind != ValueKind::language_string) return literal.is_literal() ? empty_string() : Value{};
  return part_of(terms, literal, language_of(terms, literal), ValueKind::string);
}

HOST_DEVICE inline Value datatype(const BatchTerms& terms, const Value& literal) {
  if (!literal.is_literal()) return {};
  if (literal.term == unbound || literal.is_string()) {
    const std::uint32_t size = ByteCursor::of(datatype_iri(literal.kind)).size();
    return value_of(Excerpt{.size = size, .datatype = static_cast<std::uint32_t>(literal.kind)}, ValueKind::iri);
  }
  const ByteCursor suffix = split_literal(terms[literal.term]).suffix;
  return part_of(terms, literal, {suffix.at + 3, suffix.end - 1}, ValueKind::iri);
}

HOST_DEVICE inline Value length(const BatchTerms& terms, const Value& string) {
  if (!string.is_string()) return {};
  ByteCursor rest = text_of(terms, string);
  return Value::of_integer(skip_characters(rest, ~0U));
}

// The characters from position `start`, counted from 1: `length` of them, or all. Both are rounded, as in XPath.
HOST_DEVICE inline Value substring(const BatchTerms& terms, const Value& string, const Value& start,
                                   const Value* length) {
  if (!string.is_string() || !start.is_numeric() || (length != nullptr && !length->is_numeric())) return {};
  const double first = rounded(start.floating(false), Rounding::nearest);
  const double end = length == nullptr ? infinity() : first + rounded(length->floating(false), Rounding::nearest);
  const auto before = [](double position) {
    return static_cast<std::uint32_t>(lesser(greater(position - 1, 0.0), 4e9));
  };
  ByteCursor rest = text_of(terms, string);
  if (!(first < end)) return part_of(terms, string, {rest.at, rest.at}, string.kind);
  skip_characters(rest, before(first));
  const char* const begin = rest.at;
  skip_characters(rest, before(end) - before(first));
  return part_of(terms, string, {begin, rest.at}, string.kind);
}

HOST_DEVICE inline std::uint32_t unescaped_size(ByteCursor text) {
  std::uint32_t size = 0;
  for (; !text.done(); ++size) take_unescaped(text);
  return size;
}

// Tries as many places at once as a Word has bytes, from `at` on. It is false where `wanted` starts at none of them,
// by four of its bytes, and no escape comes into reach.
template <class Word>
HOST_DEVICE bool may_start_at(const char* at, ByteCursor wanted) {
  constexpr Word ones = static_cast<Word>(0x0101'0101'0101'0101ULL);
  const auto differences = [&](std::uint32_t offset, char byte) {
    Word word = 0;
    memcpy(&word, at + offset, sizeof word);
    return static_cast<Word>(word ^ (ones * static_cast<unsigned char>(byte)));
  };
  const auto at_place = [&](std::uint32_t offset) { return differences(offset, wanted.at[offset]); };
  const auto zero_bytes = [&](Word word) { return (word - ones) & ~word & (ones << 7U); };
  const std::uint32_t last = wanted.size() - 1;
  const Word misses = at_place(0) | at_place(last / 2) | at_place(last - (last / 4)) | at_place(last);
  return (zero_bytes(misses) | zero_bytes(differences(last, '\\'))) != 0;
}

// Passes over places at which `wanted` does not start. It stops short of any escape.
HOST_DEVICE inline void skip_mismatches(ByteCursor& text, ByteCursor wanted) {
  const std::uint32_t size = wanted.size();
  if (size == 0 || text.size() < size) return;
  for (std::uint32_t i = 0; i < size; ++i) {
    if (wanted.at[i] == '\\' || text.at[i] == '\\') return;
  }
  const char* const end = text.end - size + 1;
  const char* at = text.at;
  if (end - at >= 8) {
    while (at < end - 8 && !may_start_at<std::uint64_t>(at, wanted)) at += 8;
    if (at >= end - 8 && !may_start_at<std::uint64_t>(end - 8, wanted)) at = end;
  }
  while (at != end && !may_start_at<std::uint8_t>(at, wanted)) ++at;
  text.at = at == end ? text.end : at;
}

// STRSTARTS, STRENDS, CONTAINS, STRBEFORE and STRAFTER.
HOST_DEVICE OUT_OF_LINE inline Value search(const BatchTerms& terms, Opcode opcode, const Value& string,
                                            const Value& sought) {
  if (!string.is_string() || !sought.is_string()) return {};
  const ByteCursor tag = language_of(terms, sought);
  if (!tag.done() && compare_bytes(tag, language_of(terms, string)) != 0) return {};
  const ByteCursor whole = text_of(terms, string);
  const ByteCursor wanted = text_of(terms, sought);
  ByteCursor from = whole;
  if (opcode == Opcode::ends_with) {
    for (std::int64_t spare = std::int64_t{unescaped_size(whole)} - unescaped_size(wanted); spare > 0; --spare) {
      take_unescaped(from);
    }
  }
  if (opcode == Opcode::starts_with || opcode == Opcode::ends_with) return Value::of(take_prefix(from, wanted));
  skip_mismatches(from, wanted);
  for (;; take_unescaped(from)) {
    if (ByteCursor rest = from; take_prefix(rest, wanted)) {
      if (opcode == Opcode::contains) return Value::of(true);
      return part_of(terms, string, opcode == Opcode::before ? ByteCursor{whole.at, from.at} : rest, string.kind);
    }
    if (from.done()) return opcode == Opcode::contains ? Value::of(false) : empty_string();
  }
}

// The basic filtering of RFC 4647.
HOST_DEVICE inline Value language_matches(const BatchTerms& terms, const Value& language, const Value& pattern) {
  if (language.kind != ValueKind::string || pattern.kind != ValueKind::string) return {};
  ByteCursor tag = text_of(terms, language);
  ByteCursor range = text_of(terms, pattern);
  if (range.is("*")) return Value::of(!tag.done());
  while (!range.done()) {
    if (tag.done() || ascii_lower(take_unescaped(tag)) != ascii_lower(take_unescaped(range))) return Value::of(false);
  }
  return Value::of(tag.done() || *tag.at == '-');
}

}  // namespace millrace::functions
