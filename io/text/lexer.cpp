#include "io/text/lexer.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "io/text/spelling.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace {
namespace {

// Classes of ASCII bytes that need no second look. NUL is in none, so a run stops where the held text does.
constexpr std::uint8_t in_iri = 1;
constexpr std::uint8_t in_string = 2;
constexpr std::uint8_t in_name = 4;
constexpr std::uint8_t in_word = 8;
constexpr std::uint8_t alphanumeric = 16;
constexpr std::uint8_t letter = 32;
constexpr std::uint8_t digit = 64;

constexpr auto byte_classes = [] {
  std::array<std::uint8_t, 256> classes{};
  for (char32_t c = 0; c < 0x80; ++c) {
    if (is_iri_character(c)) classes[c] |= in_iri;
    if (!needs_escape(static_cast<char>(c)) && c != '\'') classes[c] |= in_string;
    if (is_pn_chars(c)) classes[c] |= in_name;
    if (is_pn_chars(c) && c != '-') classes[c] |= in_word;
    if (is_ascii_letter(c)) classes[c] |= letter | alphanumeric;
    if (is_ascii_digit(c)) classes[c] |= digit | alphanumeric;
  }
  return classes;
}();

constexpr int end_of_text = TextCursor::end_of_text;

bool has_class(int byte, std::uint8_t byte_class) { return byte >= 0 && (byte_classes[byte] & byte_class) != 0; }
bool is_one_of(int byte, std::string_view bytes) {
  return byte >= 0 && bytes.find(static_cast<char>(byte)) != std::string_view::npos;
}
bool is_line_end(int byte) { return byte == '\n' || byte == '\r'; }
bool starts_label(char32_t c) { return is_pn_chars_u(c) || is_ascii_digit(c); }
bool continues_local_name(char32_t c) { return c == ':' || c == '%' || c == '\\' || is_pn_chars(c); }

std::string describe(char32_t c) {
  if (c == ' ') return "a space";
  if (c > ' ' && c < 0x7F) return fmt::format("\"{}\"", static_cast<char>(c));
  return fmt::format("U+{:04X}", static_cast<std::uint32_t>(c));
}

}  // namespace

void append_number(std::string& out, const Token& token) {
  std::string_view datatype = vocabulary::xsd_double;
  if (token.kind == TokenKind::integer) datatype = vocabulary::xsd_integer;
  if (token.kind == TokenKind::decimal) datatype = vocabulary::xsd_decimal;
  append_literal(out, token.text, without_brackets(datatype));
}

Lexer::Lexer(TextCursor& cursor, Language language, const Limits& limits)
    : cursor_(&cursor), language_(language), term_bytes_(limits.term_bytes) {}

void Lexer::advance() {
  skip_space(false);
  token_.begin = cursor_->position();
  begin_text();
  read_token(cursor_->peek());
  token_.end = cursor_->offset();
}

void Lexer::release_space() { skip_space(true); }

void Lexer::reread_dot_as_number() {
  if (!token_.is(".")) return;
  const bool is_number = has_class(cursor_->peek(), digit);
  cursor_->rewind(token_.begin);
  begin_text();
  if (is_number) {
    read_number();
  } else {
    read_symbol('.');
  }
  token_.end = cursor_->offset();
}

void Lexer::skip_space(bool release) {
  while (true) {
    if (release) cursor_->release();
    const int byte = cursor_->peek();
    if (byte == ' ' || byte == '\t') {
      cursor_->skip_ascii();
    } else if (is_line_end(byte)) {
      cursor_->skip_any_byte();
    } else if (byte == '#') {
      skip_comment();
    } else if (byte == 0xEF && cursor_->peek(1) == 0xBB && cursor_->peek(2) == 0xBF) {
      cursor_->skip(3, 0);  // Files that were joined keep their byte order marks.
    } else {
      return;
    }
  }
}

// It is held whole, so that a parser that cannot wait for its end comes back to its start.
void Lexer::skip_comment() {
  for (int byte = '#'; byte != end_of_text && !is_line_end(byte); byte = cursor_->peek()) cursor_->skip_any_byte();
}

void Lexer::skip_run(std::uint8_t byte_class) {
  do {
    const char* const begin = cursor_->held().data();
    const char* end = begin;
    while ((byte_classes[static_cast<unsigned char>(*end)] & byte_class) != 0) ++end;
    cursor_->skip_ascii(static_cast<std::size_t>(end - begin));
    check_term(rewritten_.size() + cursor_->offset() - unflushed_);
  } while (has_class(cursor_->peek(), byte_class));
}

// At the end of the text it has no bytes. Only ASCII may lie between the cursor and the character.
Decoded Lexer::character(std::size_t ahead) {
  const int lead = cursor_->peek(ahead);
  if (lead == end_of_text) return {};
  if (lead < 0x80) return {static_cast<char32_t>(lead), 1};
  for (std::size_t bytes = 2; bytes <= 4 && cursor_->peek(ahead + bytes - 1) >= 0x80; ++bytes) {
    const Decoded decoded = decode_utf8(cursor_->held().substr(ahead, bytes));
    if (decoded.bytes > 0) return decoded;
  }
  cursor_->skip_ascii(ahead);
  fail_here(1, fmt::format("byte 0x{:02X} is not valid UTF-8", lead), std::string(invalid_utf8_help));
}

Decoded Lexer::escape(bool in_a_string) {
  const int kind = cursor_->peek(1);
  const bool numeric = kind == 'u' || kind == 'U';
  const std::size_t full_length = kind == 'u' ? 6 : 10;
  std::size_t bytes = kind > ' ' && kind < 0x80 ? 2 : 1;
  while (numeric && bytes < full_length && hex_value(static_cast<char32_t>(cursor_->peek(bytes))) >= 0) ++bytes;

  const std::string_view text = cursor_->held().substr(0, bytes);
  const Decoded decoded = in_a_string ? decode_string_escape(text) : decode_numeric_escape(text);
  if (decoded.bytes > 0) return decoded;
  if (numeric && bytes == full_length) {
    fail_here(bytes, fmt::format("\"{}\" is not a Unicode character", text),
              R"(write a character past U+FFFF as \UXXXXXXXX, not as a pair of surrogates)");
  }
  fail_here(bytes, fmt::format("\"{}\" is not an escape", text),
            in_a_string && !numeric ? R"(write a backslash as \\)" : R"(write \uXXXX or \UXXXXXXXX)");
}

void Lexer::read_token(int first) {
  const bool sparql = language_ == Language::sparql;
  if (first == end_of_text) {
    end_text(TokenKind::end);
  } else if (first == '<' && (!sparql || iri_follows())) {
    read_iri();
  } else if (first == '"' || first == '\'') {
    read_string(first);
  } else if (first == ':' || has_class(first, letter) || (first >= 0x80 && is_pn_chars_base(character().code_point))) {
    read_name();
  } else if (first == '_' && cursor_->peek(1) == ':') {
    read_blank_node();
  } else if (first == '@') {
    read_language();
  } else if ((first == '?' || first == '$') && starts_label(character(1).code_point)) {
    read_variable();
  } else if ((first != '.' || sparql) && number_follows()) {
    read_number();
  } else {
    read_symbol(first);
  }
}

// In SPARQL the longest token wins, so `<` is an operator only where no IRI starts.
bool Lexer::iri_follows() {
  for (std::size_t ahead = 1;; ++ahead) {
    const int byte = cursor_->peek(ahead);
    if (byte < 0x80 && byte != '\\' && !has_class(byte, in_iri)) return byte == '>';
  }
}

void Lexer::read_iri() {
  cursor_->skip_ascii();
  if (cursor_->peek() == '<') fail_here(1, "quoted triples and triple terms (RDF-star, RDF 1.2) are not supported");
  begin_text();
  for (skip_run(in_iri); cursor_->peek() != '>'; skip_run(in_iri)) {
    const int byte = cursor_->peek();
    if (byte == end_of_text || is_line_end(byte)) {
      throw SyntaxError(cursor_->place(token_.begin), "this IRI has no closing \">\"");
    }
    const auto [c, bytes] = byte == '\\' ? escape(false) : character();
    if (!is_iri_character(c)) {
      fail_here(bytes, fmt::format("an IRI cannot hold {}", describe(c)),
                fmt::format("write it as %{:02X}", static_cast<std::uint32_t>(c)));
    }
    if (byte == '\\') {
      flush_text(bytes);
      append_utf8(rewritten_, c);
    }
    cursor_->skip(bytes, byte == '\\' ? bytes : 1);
  }
  end_text(TokenKind::iri);
  cursor_->skip_ascii();  // Nothing is read, so the token's view stays good.
}

void Lexer::read_string(int quote) {
  const bool is_long = cursor_->peek(1) == quote && cursor_->peek(2) == quote;
  const std::size_t quotes = is_long ? 3 : 1;
  cursor_->skip_ascii(quotes);
  begin_text();
  for (skip_run(in_string); !string_closes(quote, is_long); skip_run(in_string)) {
    const int byte = cursor_->peek();
    if (byte == end_of_text || (is_line_end(byte) && !is_long)) {
      throw SyntaxError(cursor_->place(token_.begin, quotes), "this string has no closing quote",
                        is_long ? "" : R"(write a line break inside a string as \n)");
    }
    if (byte >= 0x80 || byte == '\'') {
      cursor_->skip(character().bytes, 1);
    } else if (byte == '\\') {
      const auto [c, bytes] = escape(true);
      flush_text(bytes);
      append_escaped(rewritten_, c);
      cursor_->skip_ascii(bytes);
    } else {
      flush_text(1);
      append_escaped(rewritten_, static_cast<char32_t>(byte));
      cursor_->skip_any_byte();
    }
  }
  end_text(TokenKind::string);
  cursor_->skip_ascii(quotes);
}

bool Lexer::string_closes(int quote, bool is_long) {
  return cursor_->peek() == quote && (!is_long || (cursor_->peek(1) == quote && cursor_->peek(2) == quote));
}

void Lexer::read_name() {
  const bool starts_in_ascii = cursor_->peek() < 0x80;
  skip_name_tail();
  if (cursor_->peek() == ':') {
    const std::size_t colon = cursor_->offset();
    cursor_->skip_ascii();
    read_local_name();
    token_.prefix = cursor_->slice(token_.begin.offset, colon);
    return;
  }
  if (language_ == Language::sparql && starts_in_ascii) {  // As in `true.FILTER` and `NOW-PT1S`.
    cursor_->rewind(token_.begin);
    skip_run(in_word);
  }
  end_text(TokenKind::word);
}

void Lexer::read_local_name() {
  begin_text();
  const char32_t first = character().code_point;
  bool more = starts_label(first) || first == ':' || first == '%' || first == '\\';
  while (more) {
    skip_run(in_name);
    const auto [c, bytes] = character();
    if (c == '%') {
      if (hex_value(character(1).code_point) < 0 || hex_value(character(2).code_point) < 0) {
        fail_here(1, "\"%\" in a name needs two hexadecimal digits after it");
      }
      cursor_->skip_ascii(3);
    } else if (c == '\\') {
      if (!is_one_of(cursor_->peek(1), "_~.-!$&'()*+,;=/?#@%")) {
        fail_here(2, "this is not an escape that a prefixed name can hold", "write the whole IRI in angle brackets");
      }
      flush_text(1);
      cursor_->skip_ascii(2);
    } else if (c == '.') {
      const std::size_t dots = count_dots();
      more = continues_local_name(character(dots).code_point);
      if (more) cursor_->skip_ascii(dots);
    } else {
      more = continues_local_name(c);
      if (more) cursor_->skip(bytes, 1);
    }
  }
  end_text(TokenKind::prefixed_name);
}

void Lexer::read_blank_node() {
  cursor_->skip_ascii(2);
  if (!starts_label(character().code_point)) fail_here(1, "expected the label of a blank node after \"_:\"");
  begin_text();
  skip_name_tail();
  end_text(TokenKind::blank_node);
}

// Name characters, with dots among them but not after them.
void Lexer::skip_name_tail() {
  while (true) {
    skip_run(in_name);
    const std::size_t dots = count_dots();
    const auto [c, bytes] = character(dots);
    if (!is_pn_chars(c)) return;
    cursor_->skip(dots + bytes, dots + 1);
  }
}

std::size_t Lexer::count_dots() {
  std::size_t dots = 0;
  while (cursor_->peek(dots) == '.') check_term(++dots);
  return dots;
}

void Lexer::read_variable() {
  cursor_->skip_ascii();
  begin_text();
  while (true) {
    skip_run(in_word);
    const auto [c, bytes] = character();
    if (c == '-' || !is_pn_chars(c)) break;
    cursor_->skip(bytes, 1);
  }
  end_text(TokenKind::variable);
}

void Lexer::read_language() {
  if (!has_class(cursor_->peek(1), letter)) fail_here(1, "expected a language tag after \"@\"");
  cursor_->skip_ascii();
  begin_text();
  skip_run(letter);
  while (cursor_->peek() == '-' && has_class(cursor_->peek(1), alphanumeric)) {
    cursor_->skip_ascii();
    skip_run(alphanumeric);
  }
  end_text(TokenKind::language);
}

bool Lexer::number_follows() {
  std::size_t ahead = cursor_->peek() == '+' || cursor_->peek() == '-' ? 1 : 0;
  if (cursor_->peek(ahead) == '.') ++ahead;
  return has_class(cursor_->peek(ahead), digit);
}

void Lexer::read_number() {
  TokenKind kind = TokenKind::integer;
  if (cursor_->peek() == '+' || cursor_->peek() == '-') cursor_->skip_ascii();
  skip_run(digit);
  if (cursor_->peek() == '.' && (has_class(cursor_->peek(1), digit) || exponent_at(1))) {
    kind = TokenKind::decimal;
    cursor_->skip_ascii();
    skip_run(digit);
  }
  if (exponent_at(0)) {
    kind = TokenKind::floating;
    cursor_->skip_ascii(2);  // The letter, and a sign or the first digit.
    skip_run(digit);
  }
  end_text(kind);
}

bool Lexer::exponent_at(std::size_t ahead) {
  if (cursor_->peek(ahead) != 'e' && cursor_->peek(ahead) != 'E') return false;
  return has_class(cursor_->peek(ahead + (is_one_of(cursor_->peek(ahead + 1), "+-") ? 2 : 1)), digit);
}

void Lexer::read_symbol(int first) {
  std::size_t bytes = 1;
  switch (first) {
    case '^':
    case '&':
    case '|': bytes += cursor_->peek(1) == first ? 1 : 0; break;
    case '!':
    case '<':
    case '>': bytes += cursor_->peek(1) == '=' ? 1 : 0; break;
    default:
      if (first <= ' ' || first >= 0x7F) {
        const Decoded stray = character();
        fail_here(stray.bytes, fmt::format("unexpected character {}", describe(stray.code_point)),
                  first < 0x80 ? "" : "word processors put in quotes, dashes and spaces that are not ASCII");
      }
  }
  cursor_->skip_ascii(bytes);
  end_text(TokenKind::symbol);
}

void Lexer::begin_text() {
  rewritten_.clear();
  is_rewritten_ = false;
  unflushed_ = cursor_->offset();
}

// Copies the text up to the cursor, and leaves out the bytes that are about to be replaced.
void Lexer::flush_text(std::size_t bytes_replaced) {
  rewritten_ += cursor_->slice(unflushed_, cursor_->offset());
  is_rewritten_ = true;
  unflushed_ = cursor_->offset() + bytes_replaced;
}

void Lexer::end_text(TokenKind kind) {
  token_.kind = kind;
  if (is_rewritten_) flush_text(0);
  token_.text = is_rewritten_ ? rewritten_ : cursor_->slice(unflushed_, cursor_->offset());
}

void Lexer::fail(const std::string& message, std::string help) const {
  throw SyntaxError(place(), message, std::move(help));
}

void Lexer::fail_expecting(std::string_view expected, std::string help) const {
  if (token_.kind == TokenKind::end) {
    fail(fmt::format("expected {}, but the text ends", expected), std::move(help));
  }
  constexpr std::size_t most_shown = 60;
  const std::string_view whole = cursor_->slice(token_.begin.offset, token_.end);
  std::string shown(whole.substr(0, most_shown));
  if (shown.size() < whole.size()) shown = shown.substr(0, find_invalid_utf8(shown)) + "...";
  if (token_.kind != TokenKind::string) shown = '"' + shown + '"';
  fail(fmt::format("expected {}, found {}", expected, shown), std::move(help));
}

void Lexer::fail_here(std::size_t bytes, const std::string& message, std::string help) const {
  throw SyntaxError(cursor_->place(cursor_->position(), bytes), message, std::move(help));
}

void Lexer::fail_term_too_long() const { throw term_too_long(cursor_->place(token_.begin), term_bytes_); }

LimitError term_too_long(Place place, std::size_t most_bytes) {
  return {std::move(place), fmt::format("this term is longer than the limit of {}", describe_bytes(most_bytes)),
          "raise the limit with --max-term"};
}

LimitError nested_too_deeply(Place place, std::size_t most_levels) {
  return {std::move(place), fmt::format("this is nested more deeply than the limit of {} levels", most_levels),
          fmt::format("raise the limit with --max-nesting, up to {}", Limits::highest_nesting)};
}

}  // namespace millrace
