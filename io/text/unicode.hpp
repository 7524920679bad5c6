// UTF-8, escapes, and the character classes that N-Triples, Turtle and SPARQL share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace millrace {

struct Decoded {
  char32_t code_point = 0;
  std::size_t bytes = 0;  // 0 if the text is malformed or cut short.
};

// The character that starts `text`. Overlong forms, surrogates and values past U+10FFFF are malformed.
Decoded decode_utf8(std::string_view text);

// The offset of the first malformed sequence, or npos.
std::size_t find_invalid_utf8(std::string_view text);

void append_utf8(std::string& out, char32_t code_point);

// The escape that starts `text` with its backslash. A surrogate is malformed, even as half of a pair.
Decoded decode_numeric_escape(std::string_view text);  // \uXXXX or \UXXXXXXXX, as IRIs allow.
Decoded decode_string_escape(std::string_view text);   // Those, or one of \t \b \n \r \f \" \' \\.

// The help for an error about bytes that are not UTF-8.
inline constexpr std::string_view invalid_utf8_help =
    "if the text is Latin-1 or Windows-1252, convert it: iconv -f WINDOWS-1252 -t UTF-8";

constexpr bool is_scalar_value(char32_t c) { return c < 0xD800 || (c > 0xDFFF && c <= 0x10FFFF); }
constexpr bool is_ascii_digit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr char to_ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// From 0 to 15, or -1.
constexpr int hex_value(char32_t c) {
  if (is_ascii_digit(c)) return static_cast<int>(c - '0');
  if (c >= 'a' && c <= 'f') return static_cast<int>(c - 'a') + 10;
  if (c >= 'A' && c <= 'F') return static_cast<int>(c - 'A') + 10;
  return -1;
}

std::string ascii_lowered(std::string_view text);
bool equal_ignoring_ascii_case(std::string_view left, std::string_view right);

std::string_view trimmed(std::string_view text, std::string_view spaces = " \t");

// The productions of the same names in Turtle's grammar.
constexpr bool is_pn_chars_base(char32_t c) {
  if (c < 0x80) return is_ascii_letter(c);
  return (c >= 0xC0 && c <= 0x2FF && c != 0xD7 && c != 0xF7) || (c >= 0x370 && c <= 0x1FFF && c != 0x37E) ||
         c == 0x200C || c == 0x200D || (c >= 0x2070 && c <= 0x218F) || (c >= 0x2C00 && c <= 0x2FEF) ||
         (c >= 0x3001 && c <= 0xD7FF) || (c >= 0xF900 && c <= 0xFDCF) || (c >= 0xFDF0 && c <= 0xFFFD) ||
         (c >= 0x10000 && c <= 0xEFFFF);
}
constexpr bool is_pn_chars_u(char32_t c) { return c == '_' || is_pn_chars_base(c); }
constexpr bool is_pn_chars(char32_t c) {
  return is_pn_chars_u(c) || c == '-' || is_ascii_digit(c) || c == 0xB7 || (c >= 0x300 && c <= 0x36F) || c == 0x203F ||
         c == 0x2040;
}

// Whether IRIREF admits the character. An escape may not stand for one that it does not.
constexpr bool is_iri_character(char32_t c) {
  return c > 0x20 && c != '<' && c != '>' && c != '"' && c != '{' && c != '}' && c != '|' && c != '^' && c != '`' &&
         c != '\\';
}

}  // namespace millrace
