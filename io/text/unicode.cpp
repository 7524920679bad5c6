#include "io/text/unicode.hpp"

#include <algorithm>
#include <array>

namespace millrace {

Decoded decode_utf8(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t bytes = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < bytes) return {};
  char32_t code_point = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80U) return {};
    code_point = (code_point << 6U) | (byte & 0x3FU);
  }
  static constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  if (code_point < least_of_length[bytes] || !is_scalar_value(code_point)) return {};
  return {code_point, bytes};
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const bool is_ascii = static_cast<unsigned char>(text[offset]) < 0x80;
    const std::size_t bytes = is_ascii ? 1 : decode_utf8(text.substr(offset)).bytes;
    if (bytes == 0) return offset;
    offset += bytes;
  }
  return std::string_view::npos;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  unsigned trailing = 1U + (code_point >= 0x800 ? 1U : 0U) + (code_point >= 0x10000 ? 1U : 0U);
  out += static_cast<char>((0xFF80U >> trailing) | (code_point >> (6 * trailing)));
  while (trailing-- > 0) out += static_cast<char>(0x80U | ((code_point >> (6 * trailing)) & 0x3FU));
}

Decoded decode_numeric_escape(std::string_view text) {
  if (!text.starts_with("\\u") && !text.starts_with("\\U")) return {};
  const std::size_t bytes = text[1] == 'u' ? 6 : 10;
  if (text.size() < bytes) return {};
  char32_t code_point = 0;
  for (const char digit : text.substr(2, bytes - 2)) {
    const int value = hex_value(static_cast<unsigned char>(digit));
    if (value < 0) return {};
    code_point = (code_point << 4U) | static_cast<char32_t>(value);
  }
  return is_scalar_value(code_point) ? Decoded{code_point, bytes} : Decoded{};
}

Decoded decode_string_escape(std::string_view text) {
  if (text.size() < 2 || text[0] != '\\') return {};
  switch (text[1]) {
    case 't': return {'\t', 2};
    case 'b': return {'\b', 2};
    case 'n': return {'\n', 2};
    case 'r': return {'\r', 2};
    case 'f': return {'\f', 2};
    case '"': return {'"', 2};
    case '\'': return {'\'', 2};
    case '\\': return {'\\', 2};
    default: return decode_numeric_escape(text);
  }
}

std::string ascii_lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_ascii_lower);
  return lower;
}

std::string_view trimmed(std::string_view text, std::string_view spaces) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(spaces)));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

bool equal_ignoring_ascii_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_ascii_lower, to_ascii_lower);
}

}  // namespace millrace
