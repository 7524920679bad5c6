// The tokens of Turtle, TriG and SPARQL, from a stream. The lexer allocates nothing per token, and looks past a
// token's end only where the next byte could be part of it.
//
// Numeric escapes are read inside IRIs and strings only, as in Turtle and SPARQL 1.2.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/text/limits.hpp"
#include "io/text/text_cursor.hpp"
#include "io/text/unicode.hpp"

namespace millrace {

enum class TokenKind : std::uint8_t {
  end,
  iri,            // `text` has its escapes resolved, and may be relative.
  prefixed_name,  // `text` is the local part, with its backslashes removed.
  blank_node,     // `text` is the label.
  variable,       // `text` is the name.
  string,         // `text` is the lexical form as a canonical spelling has it, without quotes.
  language,       // `text` follows the at sign; Turtle's @prefix and @base are of this kind.
  integer,
  decimal,
  floating,  // A number with an exponent.
  word,      // A keyword, or any other name without a colon.
  symbol,    // Punctuation, or an operator.
};

// The views last until the lexer is next used.
struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  std::string_view prefix;  // Of a prefixed name, without the colon.
  TextPosition begin;
  std::size_t end = 0;

  [[nodiscard]] bool is(std::string_view symbol) const { return kind == TokenKind::symbol && text == symbol; }
  [[nodiscard]] bool is_keyword(std::string_view keyword) const {
    return kind == TokenKind::word && equal_ignoring_ascii_case(text, keyword);
  }
  [[nodiscard]] bool is_exactly(std::string_view word) const { return kind == TokenKind::word && text == word; }
  [[nodiscard]] bool is_iri() const { return kind == TokenKind::iri || kind == TokenKind::prefixed_name; }
  [[nodiscard]] bool is_number() const {
    return kind == TokenKind::integer || kind == TokenKind::decimal || kind == TokenKind::floating;
  }
};

// Appends the spelling of a token that is a number.
void append_number(std::string& out, const Token& token);

class Lexer {
 public:
  enum class Language : std::uint8_t { turtle, sparql };

  Lexer(TextCursor& cursor, Language language, const Limits& limits);

  [[nodiscard]] const Token& token() const { return token_; }
  void advance();

  // Moves over space and comments, releasing them as it goes: for between statements.
  void release_space();

  // In Turtle a dot is a token at once, since it may be the last byte that a pipe sends for a while. Where an object
  // is due, this reads it again as the start of a number like `.5`, if it is one.
  void reread_dot_as_number();

  // Of the current token.
  [[nodiscard]] Place place() const { return cursor_->place(token_.begin, token_.end - token_.begin.offset); }
  [[noreturn]] void fail(const std::string& message, std::string help = {}) const;
  [[noreturn]] void fail_expecting(std::string_view expected, std::string help = {}) const;

  // Throws LimitError at the current token if a term of this size is too long.
  void check_term(std::size_t bytes) const {
    if (bytes > term_bytes_) fail_term_too_long();
  }

 private:
  void skip_space(bool release);
  void skip_comment();
  void skip_run(std::uint8_t byte_class);
  Decoded character(std::size_t ahead = 0);
  Decoded escape(bool in_a_string);

  void read_token(int first);
  bool iri_follows();
  void read_iri();
  void read_string(int quote);
  bool string_closes(int quote, bool is_long);
  void read_name();
  void read_local_name();
  void read_blank_node();
  void skip_name_tail();
  std::size_t count_dots();
  void read_variable();
  void read_language();
  bool number_follows();
  void read_number();
  bool exponent_at(std::size_t ahead);
  void read_symbol(int first);

  void begin_text();
  void flush_text(std::size_t bytes_replaced);
  void end_text(TokenKind kind);

  [[noreturn]] void fail_here(std::size_t bytes, const std::string& message, std::string help = {}) const;
  [[noreturn]] void fail_term_too_long() const;

  TextCursor* cursor_;
  Language language_;
  std::size_t term_bytes_;
  Token token_;

  // A token's text is a view of the input until something in it has to be rewritten; then it is built here.
  std::string rewritten_;
  bool is_rewritten_ = false;
  std::size_t unflushed_ = 0;  // The offset of the first byte that is not in `rewritten_` yet.
};

// The errors for a term or a nesting that is past its limit.
LimitError term_too_long(Place place, std::size_t most_bytes);
LimitError nested_too_deeply(Place place, std::size_t most_levels);

}  // namespace millrace
