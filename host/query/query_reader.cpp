#include "host/query/query_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "host/query/parameters.hpp"
#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::algebra {
namespace {

std::size_t depth_of(const PathExpression& path) {
  std::size_t below = 0;
  for (const PathExpression& operand : path.operands) below = std::max(below, depth_of(operand));
  return below + 1;
}

// For what the parser must know ahead. It stops at a bad token, which the parser will report, or something before it.
template <class Wanted>
bool has_token(const std::string& text, const Limits& limits, const Wanted& wanted) {
  const std::unique_ptr<ByteSource> source = text_in_memory(text);
  TextCursor cursor(*source, "", text.size());
  Lexer lexer(cursor, Lexer::Language::sparql, limits);
  try {
    do {
      lexer.advance();
      if (wanted(lexer.token())) return true;
    } while (lexer.token().kind != TokenKind::end);
  } catch (const Error&) {
    return false;
  }
  return false;
}

bool covers(SourceRange range, std::size_t offset) { return offset >= range.begin && offset < range.end; }

template <class Wanted>
std::unordered_set<std::string> variables_where(const std::string& text, const Limits& limits, const Wanted& wanted) {
  std::unordered_set<std::string> names;
  has_token(text, limits, [&](const Token& token) {
    if (token.kind == TokenKind::variable && wanted(token.begin.offset)) names.emplace(token.text);
    return false;
  });
  return names;
}

// Of each UNION that has a branch around `offset`: the text before that branch, and after it.
std::vector<SourceRange> other_branches(const std::string& text, const Limits& limits, std::size_t offset) {
  struct Level {
    std::size_t first = 0;  // Where the first of the latest groups that UNION connects begins.
    std::size_t last = 0;
    bool has_offset = false;
  };
  std::vector<Level> levels(1);
  std::vector<SourceRange> others;
  bool is_after_union = false;
  has_token(text, limits, [&](const Token& token) {
    if (token.is("{")) {
      if (!is_after_union) levels.back() = {token.begin.offset};
      levels.back().last = token.begin.offset;
      levels.emplace_back();
    } else if (token.is("}") && levels.size() > 1) {
      levels.pop_back();
      Level& level = levels.back();
      if (level.has_offset) others.push_back({level.last, token.end});
      if (covers({level.last, token.end}, offset)) others.push_back({level.first, level.last});
      level.has_offset = level.has_offset || covers({level.last, token.end}, offset);
    }
    is_after_union = token.is_keyword("UNION");
    return false;
  });
  return others;
}

// CQELS-QL and EP-SPARQL show that they are continuous only inside WHERE.
bool shows_a_stream(const Token& token) {
  constexpr std::array keywords{"STREAM", "WINDOW", "SEQ", "OPTIONALSEQ", "EQUALS", "EQUALSOPTIONAL"};
  return std::ranges::any_of(keywords, [&](const char* keyword) { return token.is_keyword(keyword); });
}

}  // namespace

QueryReader::QueryReader(Query& query, const Limits& limits)
    : query_(&query),
      source_(text_in_memory(query.text)),
      cursor_(*source_, query.source, query.text.size()),
      lexer_(cursor_, Lexer::Language::sparql, limits),
      namespaces_(query.base),
      limits_(limits),
      is_continuous_(has_token(query.text, limits, shows_a_stream)),
      most_levels_(std::min(limits.nesting, Limits::highest_nesting)) {
  for (const Prefix& prefix : query.prefixes) namespaces_.set_prefix(prefix.name, prefix.iri);
  for (const VariableName& variable : query.variables)
    variables_.emplace(variable.name, static_cast<Variable>(hidden_variables_++));
  cursor_.peek(query.text.size());  // With all the text held, no excerpt is cut short.
  lexer_.advance();
}

bool QueryReader::starts_line() const {
  return text_of({previous_end_, std::max(here(), previous_end_)}).find_first_of("\r\n") != std::string_view::npos;
}

void QueryReader::advance() {
  previous_end_ = token().end;
  lexer_.advance();
}

bool QueryReader::accept(std::string_view word) {
  if (!at(word)) return false;
  advance();
  return true;
}

void QueryReader::expect(std::string_view word) {
  if (!accept(word)) fail_expecting(is_ascii_letter(word.front()) ? std::string(word) : fmt::format("\"{}\"", word));
}

void QueryReader::skip_ascii(std::size_t bytes) {
  TextPosition position = token().begin;
  position.offset += bytes;
  position.column += bytes;
  go_to(position);
  previous_end_ = position.offset;
}

void QueryReader::go_to(TextPosition token_begin) {
  cursor_.rewind(token_begin);
  lexer_.advance();
}

std::string_view QueryReader::text_of(SourceRange range) const { return cursor_.slice(range.begin, range.end); }

void QueryReader::read_prologue(bool also_turtles) {
  while (true) {
    const bool is_turtle = also_turtles && token().kind == TokenKind::language;
    const auto accept_directive = [&](std::string_view keyword, std::string_view of_turtle) {
      if (!is_turtle || token().text != of_turtle) return accept(keyword);
      advance();
      return true;
    };
    if (accept_directive("BASE", "base")) {
      query_->base = read_bracketed_iri();
      namespaces_.set_base(query_->base);
    } else if (accept_directive("PREFIX", "prefix")) {
      if (token().kind != TokenKind::prefixed_name || !token().text.empty()) {
        fail_expecting("a prefix that ends with a colon");
      }
      Prefix prefix{std::string(token().prefix)};
      advance();
      prefix.iri = read_bracketed_iri();
      declare(std::move(prefix));
    } else {
      return;
    }
    if (is_turtle) expect(".");
  }
}

void QueryReader::declare(Prefix prefix) {
  if (knows_prefix(prefix.name)) {
    std::erase_if(query_->prefixes, [&prefix](const Prefix& earlier) { return earlier.name == prefix.name; });
  }
  namespaces_.set_prefix(prefix.name, prefix.iri);
  query_->prefixes.push_back(std::move(prefix));
}

bool QueryReader::knows_prefix(std::string_view prefix) const { return namespaces_.has_prefix(prefix); }

std::string QueryReader::read_bracketed_iri() {
  if (token().kind != TokenKind::iri) fail_expecting("an IRI in angle brackets");
  return std::string(without_brackets(read_iri()));
}

std::string QueryReader::spelling_of(const Token& iri) {
  if (iri.kind == TokenKind::prefixed_name && !knows_prefix(iri.prefix)) {
    const SourceRange range{iri.begin.offset, iri.begin.offset + iri.prefix.size() + 1};
    const std::string_view customary = customary_iri(iri.prefix);
    const std::string message = fmt::format("prefix \"{}:\" is not declared", iri.prefix);
    std::string help = fmt::format("add a line \"PREFIX {}: <{}>\" above the query", iri.prefix, customary);
    if (!is_continuous_ || !is_absolute_iri(customary)) fail_syntax(range, message, help);
    warn(range, message + ", so it has its usual meaning", std::move(help));
    declare({std::string(iri.prefix), std::string(customary)});
  }
  std::string spelling;
  namespaces_.append_spelling(spelling, iri);
  lexer_.check_term(spelling.size() - 2);
  return spelling;
}

std::string QueryReader::read_iri(std::string_view expected) {
  if (!token().is_iri()) fail_expecting(expected);
  std::string spelling = spelling_of(token());
  advance();
  return spelling;
}

Variable QueryReader::read_variable() {
  if (!at_variable()) fail_expecting("a variable");
  if (at_parameter())
    fail_invalid(token_range(), fmt::format("?{} is a parameter, and this needs a variable", token().text));
  const Variable variable = variable_named(std::string(token().text));
  advance();
  return variable;
}

Variable QueryReader::variable_named(const std::string& name) {
  const auto [entry, is_new] = variables_.try_emplace(name, static_cast<Variable>(query_->variables.size()));
  if (is_new) query_->variables.push_back({name, false});
  return entry->second;
}

void QueryReader::forget_variables() {
  variables_.clear();
  query_->variables.clear();
}

bool QueryReader::at_parameter() const {
  const Parameter* const parameter = at_variable() ? find_parameter(*query_, token().text) : nullptr;
  return parameter != nullptr && !parameter->value.empty();
}

std::string QueryReader::read_parameter(bool must_be_iri) {
  const Parameter& parameter = *find_parameter(*query_, token().text);
  if (must_be_iri) require_iri(parameter, token_range());
  advance();
  return parameter.value;
}

void QueryReader::require_iri(const Parameter& parameter, SourceRange range) const {
  if (takes_literals(parameter) || parameter.value.starts_with('"'))
    fail_invalid(range, fmt::format("the parameter ?{} is a literal, and this needs an IRI", parameter.name));
}

std::unordered_set<std::string> QueryReader::variables_in(SourceRange range) const {
  return variables_where(query_->text, limits_, [&](std::size_t offset) { return covers(range, offset); });
}

std::unordered_set<std::string> QueryReader::variables_beside(SourceRange range) const {
  std::vector<SourceRange> apart = other_branches(query_->text, limits_, range.begin);
  apart.push_back(range);
  return variables_where(query_->text, limits_, [&](std::size_t offset) {
    return std::ranges::none_of(apart, [&](SourceRange part) { return covers(part, offset); });
  });
}

Term QueryReader::read_variable_or_iri() {
  if (at_parameter()) return Constant{read_parameter(true)};
  if (at_variable()) return read_variable();
  return Constant{read_iri("a variable or an IRI")};
}

bool QueryReader::at_constant() const {
  return token().is_iri() || token().is_number() || token().kind == TokenKind::string || at("true") || at("false");
}

std::string QueryReader::read_constant(std::string_view expected) {
  if (token().is_iri() || !at_constant()) return read_iri(expected);
  std::string spelling;
  if (token().kind != TokenKind::string) {
    if (token().is_number()) {
      append_number(spelling, token());
    } else {
      append_literal(spelling, at("true") ? "true" : "false", without_brackets(vocabulary::xsd_boolean));
    }
    advance();
    return spelling;
  }
  spelling = fmt::format("\"{}\"", token().text);
  advance();
  if (token().kind == TokenKind::language) {
    append_language(spelling, token().text);
    advance();
  } else if (accept("^^")) {
    append_datatype(spelling, without_brackets(read_iri("the IRI of a datatype")));
  }
  return spelling;
}

std::uint64_t QueryReader::read_count() {
  const std::string_view digits = token().text;
  if (token().kind != TokenKind::integer || !is_ascii_digit(digits.front())) {
    fail_expecting("a whole number without a sign");
  }
  const std::uint64_t count = count_of(digits);
  advance();
  return count;
}

Variable QueryReader::hidden_variable(std::string_view purpose) {
  std::string name = ascii_lowered(fmt::format("{}.{}", purpose, ++hidden_variables_));
  query_->variables.push_back({std::move(name), true});
  return static_cast<Variable>(query_->variables.size() - 1);
}

PatternPtr QueryReader::make(Pattern::Node&& node, SourceRange range) const {
  const auto pattern = std::make_shared<Pattern>(Pattern{std::move(node), range});
  std::size_t below = 0;
  for (const Pattern* const input : inputs_of(*pattern)) below = std::max(below, input->depth);
  for (const Expression* const expression : expressions_of(*pattern)) below = std::max(below, expression->depth);
  if (const auto* const path = std::get_if<Path>(&pattern->node)) below = depth_of(path->path);
  pattern->depth = below + 1;
  check_depth(pattern->depth, range);
  return pattern;
}

Expression QueryReader::make(Operator op, std::vector<Expression> operands, SourceRange range) const {
  Expression expression{.op = op, .operands = std::move(operands), .range = range};
  for (const Expression& operand : expression.operands)
    expression.depth = std::max(expression.depth, operand.depth + 1);
  check_depth(expression.depth, range);
  return expression;
}

void QueryReader::check_depth(std::size_t depth, SourceRange range) const {
  if (depth > most_levels_) throw nested_too_deeply(place_of(*query_, range), most_levels_);
}

QueryReader::Level::Level(QueryReader& reader) : reader_(&reader) {
  reader.check_depth(reader.levels_ + 1, reader.token_range());
  ++reader.levels_;
}

void QueryReader::warn(SourceRange range, std::string message, std::string help) {
  if (warned_.emplace(range.begin, message).second) {
    query_->warnings.push_back({range, std::move(message), std::move(help)});
  }
}

void QueryReader::fail_expecting(std::string_view expected, std::string_view help) const {
  if (!query_->origins.empty())
    fail_syntax(token_range(), fmt::format("expected {}, found \"{}\"", expected, printable(text_of(token_range()))));
  if (help.empty() && at("<")) help = "an IRI ends with \">\", and holds no spaces, quotes or braces";
  lexer_.fail_expecting(expected, std::string(help));
}

void QueryReader::fail_syntax(SourceRange range, std::string_view message, std::string_view help) const {
  throw SyntaxError(place_of(*query_, range), std::string(message), std::string(help));
}

void QueryReader::fail_invalid(SourceRange range, std::string_view message, std::string_view help) const {
  throw QueryError(place_of(*query_, range), std::string(message), std::string(help));
}

std::uint64_t count_of(std::string_view digits) {
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return count;
}

Expression variable_expression(Variable variable, SourceRange range) {
  return {.op = Operator::variable, .variable = variable, .range = range};
}

}  // namespace millrace::algebra
