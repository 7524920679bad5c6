#include "io/read/patch_parser.hpp"

#include <fmt/format.h>

#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {

using Kind = PatchRow::Kind;

PatchParser::PatchParser(ByteSource& source, std::string source_name, const Limits& limits, Duration time_unit)
    : cursor_(source, std::move(source_name), limits.message_bytes),
      lexer_(cursor_, Lexer::Language::turtle, limits),
      time_unit_(time_unit) {}

PatchRow PatchParser::next(bool may_wait) {
  cursor_.allow_waiting(may_wait);
  PatchRow row;
  try {
    lexer_.release_space();
    lexer_.advance();
    start_ = token().begin;
    row.line = start_.line;
    row.kind = token().kind == TokenKind::end ? Kind::end : read_row(row);
  } catch (const WouldWait&) {
    cursor_.rewind(cursor_.released());
    return {Kind::waiting};
  }
  if (row.kind != Kind::end && !token().is(".")) lexer_.fail_expecting("\".\"");
  return row;
}

Kind PatchParser::read_row(PatchRow& row) {
  const auto accept = [&](std::string_view code) {
    if (!token().is_exactly(code)) return false;
    lexer_.advance();
    return true;
  };
  if (accept("H")) return read_header(row);
  if (accept("TX") || accept("TB")) return Kind::begin;
  if (accept("TC")) return Kind::commit;
  if (accept("TA")) return Kind::abort;
  if (accept("Z")) return Kind::other;
  if (const bool adds = accept("A"); adds || accept("D")) {
    read_change(row);
    return adds ? Kind::add : Kind::remove;
  }
  if (const bool adds = accept("PA"); adds || accept("PD")) {
    read_prefix(adds);
    return Kind::other;
  }
  lexer_.fail_expecting("a row of RDF Patch: H, A, D, TX, TC, TA, PA or PD",
                        "A SUBJECT PREDICATE OBJECT . adds a triple, and D removes one");
}

Kind PatchParser::read_header(PatchRow& row) {
  if (token().kind != TokenKind::word && token().kind != TokenKind::string) lexer_.fail_expecting("a header's name");
  const bool is_time = equal_ignoring_ascii_case(token().text, "time");
  lexer_.advance();
  const Place place = is_time ? lexer_.place() : Place();
  const std::string value = any_term("a header's value");
  if (!is_time) return Kind::other;
  const ParsedTimestamp parsed = parse_timestamp(split_spelling(value).lexical, time_unit_);
  if (parsed.outcome == ParsedTimestamp::Outcome::out_of_range)
    throw SyntaxError(place, fmt::format("this time is outside the years {}", timestamp_years));
  if (parsed.outcome != ParsedTimestamp::Outcome::ok)
    throw SyntaxError(place, "this is not a time",
                      "write \"2024-05-01T12:00:00Z\", or a number of --time-unit since 1970");
  row.time = parsed.time;
  return Kind::time;
}

void PatchParser::read_change(PatchRow& row) {
  row.terms[0] = node("a subject");
  if (token().is_exactly("a")) {
    row.terms[1] = vocabulary::rdf_type;
    lexer_.advance();
  } else {
    row.terms[1] = iri("a predicate");
  }
  lexer_.reread_dot_as_number();
  row.terms[2] = any_term("an object");
  if (!token().is(".")) row.terms[3] = node("\".\" or the name of a graph");
  // Jena's names for the default graph.
  if (row.terms[3] == "<urn:x-arq:DefaultGraph>" || row.terms[3] == "<urn:x-arq:DefaultGraphNode>")
    row.terms[3].clear();
}

// Writers spell the prefix as a string, a word or a prefixed name, and its IRI as a string too.
void PatchParser::read_prefix(bool is_added) {
  const bool has_colon = token().kind == TokenKind::prefixed_name && token().text.empty();
  if (!has_colon && token().kind != TokenKind::word && token().kind != TokenKind::string)
    lexer_.fail_expecting("a prefix");
  std::string prefix(has_colon ? token().prefix : token().text);
  lexer_.advance();
  if (is_added) {
    if (token().kind != TokenKind::iri && token().kind != TokenKind::string) lexer_.fail_expecting("an IRI");
    if (!is_absolute_iri(token().text) || token().text.find_first_of("<>\"{}|^`\\ ") != std::string_view::npos)
      lexer_.fail("this is not an absolute IRI");
    namespaces_.set_prefix(std::move(prefix), std::string(token().text));
    lexer_.advance();
  }
  if (!token().is(".")) node("\".\" or the name of a graph");
}

std::string PatchParser::node(std::string_view expected) {
  const bool is_in_brackets = token().kind == TokenKind::iri && token().text.starts_with("_:");
  if (!is_in_brackets && token().kind != TokenKind::blank_node) return iri(expected);
  std::string spelling;
  if (is_in_brackets) {
    append_any_blank_node(spelling, token().text.substr(2));
  } else {
    append_blank_node(spelling, token().text);
  }
  lexer_.advance();
  return spelling;
}

std::string PatchParser::iri(std::string_view expected) {
  if (!token().is_iri()) lexer_.fail_expecting(expected);
  if (token().kind == TokenKind::iri && !is_absolute_iri(token().text))
    lexer_.fail("this IRI is relative, and a patch has no base", "write it in full");
  std::string spelling;
  if (!namespaces_.append_spelling(spelling, token())) {
    lexer_.fail(
        fmt::format("prefix \"{}:\" is not declared", token().prefix),
        fmt::format("add a row \"PA {}: <{}> .\" above its first use", token().prefix, customary_iri(token().prefix)));
  }
  lexer_.check_term(spelling.size() - 2);
  lexer_.advance();
  return spelling;
}

std::string PatchParser::any_term(std::string_view expected) {
  std::string spelling;
  const bool is_string = token().kind == TokenKind::string;
  if (is_string) {
    spelling = fmt::format("\"{}\"", token().text);
  } else if (token().is_number()) {
    append_number(spelling, token());
  } else if (token().is_exactly("true") || token().is_exactly("false")) {
    append_literal(spelling, token().text, without_brackets(vocabulary::xsd_boolean));
  } else {
    return node(expected);
  }
  lexer_.advance();
  if (is_string && token().kind == TokenKind::language) {
    append_language(spelling, token().text);
    lexer_.advance();
  } else if (is_string && token().is("^^")) {
    lexer_.advance();
    append_datatype(spelling, without_brackets(iri("the IRI of a datatype")));
  }
  return spelling;
}

}  // namespace millrace
