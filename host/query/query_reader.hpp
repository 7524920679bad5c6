// What every part of the query parser shares: the tokens, the terms they stand for, the query so far, and the limits.
#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "host/query/algebra.hpp"
#include "io/text/lexer.hpp"
#include "io/text/namespaces.hpp"

namespace millrace::algebra {

class QueryReader {
 public:
  // Fills in `query`, whose source, text and base are set. It may have prefixes and variables already.
  QueryReader(Query& query, const Limits& limits);
  QueryReader(const QueryReader&) = delete;
  QueryReader& operator=(const QueryReader&) = delete;

  [[nodiscard]] Query& query() const { return *query_; }

  // Tokens. `word` is a symbol, or a keyword in any case.
  [[nodiscard]] const Token& token() const { return lexer_.token(); }
  [[nodiscard]] bool at(std::string_view word) const { return token().is(word) || token().is_keyword(word); }
  [[nodiscard]] bool at_variable() const { return token().kind == TokenKind::variable; }
  [[nodiscard]] bool touches_previous() const { return here() == previous_end_; }
  [[nodiscard]] bool starts_line() const;
  void advance();
  bool accept(std::string_view word);
  void expect(std::string_view word);
  void go_to(TextPosition token_begin);
  void skip_ascii(std::size_t bytes);  // The start of the token, whose rest is read afresh.

  // Ranges.
  [[nodiscard]] std::size_t here() const { return token().begin.offset; }
  [[nodiscard]] SourceRange token_range() const { return {here(), token().end}; }
  [[nodiscard]] SourceRange since(std::size_t begin) const { return {begin, std::max(begin, previous_end_)}; }
  [[nodiscard]] std::string_view text_of(SourceRange range) const;

  // Terms. Each reads one, or fails saying what was expected.
  void read_prologue(bool also_turtles = false);
  std::string read_iri(std::string_view expected = "an IRI");
  Variable read_variable();
  Variable variable_named(const std::string& name);
  void forget_variables();
  [[nodiscard]] bool at_parameter() const;  // A variable that has a value, and so is read as a constant.
  std::string read_parameter(bool must_be_iri = false);
  void require_iri(const Parameter& parameter, SourceRange range) const;
  Term read_variable_or_iri();
  [[nodiscard]] bool at_constant() const;
  std::string read_constant(std::string_view expected);  // An IRI or a literal.
  std::uint64_t read_count();                            // An unsigned integer.

  [[nodiscard]] bool knows_prefix(std::string_view prefix) const;
  std::string spelling_of(const Token& iri);
  // Their names. Beside a range is all other text, except the other branches of each UNION around it.
  [[nodiscard]] std::unordered_set<std::string> variables_in(SourceRange range) const;
  [[nodiscard]] std::unordered_set<std::string> variables_beside(SourceRange range) const;
  Variable hidden_variable(std::string_view purpose);
  [[nodiscard]] const VariableName& name_of(Variable variable) const { return query_->variables[index_of(variable)]; }

  // Nodes, with their depth worked out and checked.
  [[nodiscard]] PatternPtr make(Pattern::Node&& node, SourceRange range) const;
  [[nodiscard]] Expression make(Operator op, std::vector<Expression> operands, SourceRange range) const;
  void check_depth(std::size_t depth, SourceRange range) const;

  // One level of the parser's own recursion, for as long as it lives.
  class Level {
   public:
    explicit Level(QueryReader& reader);
    ~Level() { --reader_->levels_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    QueryReader* reader_;
  };

  // Stream engines and their papers take liberties with SPARQL. Where the meaning is clear, a continuous query gets a
  // warning for one, and a plain query an error.
  [[nodiscard]] bool is_continuous() const { return is_continuous_; }
  void warn(SourceRange range, std::string message, std::string help = {});

  [[noreturn]] void fail_expecting(std::string_view expected, std::string_view help = {}) const;
  [[noreturn]] void fail_syntax(SourceRange range, std::string_view message, std::string_view help = {}) const;
  [[noreturn]] void fail_invalid(SourceRange range, std::string_view message, std::string_view help = {}) const;

 private:
  std::string read_bracketed_iri();
  void declare(Prefix prefix);

  Query* query_;
  std::unique_ptr<ByteSource> source_;
  TextCursor cursor_;
  Lexer lexer_;
  Namespaces namespaces_;
  Limits limits_;
  bool is_continuous_;
  std::set<std::pair<std::size_t, std::string>> warned_;  // Some text is read twice.
  std::size_t previous_end_ = 0;
  std::size_t levels_ = 0;
  std::size_t most_levels_;
  std::size_t hidden_variables_ = 0;
  std::unordered_map<std::string, Variable> variables_;
};

std::uint64_t count_of(std::string_view digits);  // One too large becomes the largest.
Expression variable_expression(Variable variable, SourceRange range);

}  // namespace millrace::algebra
