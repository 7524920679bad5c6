#include "io/jsonld/lexical.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>

#include "io/text/spelling.hpp"

namespace millrace::jsonld {
namespace {

constexpr int most_integer_digits = 21;

// The parser has refused what is too large, and what is too small stays 0.
double value_of(const Json& number) {
  double value = 0;
  std::from_chars(number.text.data(), number.text.data() + number.text.size(), value);
  return value;
}

// Of a magnitude: the first digit stands before the point, and there are no zeros at the end.
struct Scientific {
  std::string digits;
  int exponent = 0;

  template <class... Precision>
  static Scientific of(double value, Precision... precision) {
    std::array<char, 32> room{};
    char* const end =
        std::to_chars(room.begin(), room.end(), std::abs(value), std::chars_format::scientific, precision...).ptr;
    char* const mark = std::find(room.begin(), end, 'e');
    Scientific parts{{room.begin(), mark}};
    std::erase(parts.digits, '.');
    parts.digits.resize(std::max<std::size_t>(1, parts.digits.find_last_not_of('0') + 1));
    std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, parts.exponent);
    return parts;
  }
};

// As ECMAScript writes it.
std::string shortest_form(double value) {
  auto [text, exponent] = Scientific::of(value);
  const int whole = exponent + 1;
  if (whole > most_integer_digits || whole <= -6) {
    if (text.size() > 1) text.insert(1, ".");
    text += fmt::format("e{:+}", exponent);
  } else if (whole <= 0) {
    text = "0." + std::string(-whole, '0') + text;
  } else if (whole < std::ssize(text)) {
    text.insert(whole, ".");
  } else {
    text.resize(whole, '0');
  }
  return value < 0 ? '-' + text : text;
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char byte : text) {
    if (!needs_escape(byte) || byte == 0x7F) {
      out += byte;
    } else if (std::string_view("\b\t\n\f\r\"\\").find(byte) != std::string_view::npos) {
      append_escaped(out, static_cast<char32_t>(byte));
    } else {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(byte));
    }
  }
  out += '"';
}

// In UTF-16, U+E000 to U+FFFF come after the characters that take two units.
bool is_before_in_utf16(std::string_view left, std::string_view right) {
  const auto rank = [](unsigned char byte) { return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte; };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

}  // namespace

std::optional<std::string> integer_form(const Json& number) {
  const std::string_view digits = number.text.substr(number.text[0] == '-' ? 1 : 0);
  if (digits.size() <= most_integer_digits && digits.find_first_of(".eE") == std::string_view::npos)
    return std::string(digits == "0" ? digits : number.text);
  const double value = value_of(number);
  if (std::trunc(value) != value || std::abs(value) >= 1e21) return std::nullopt;
  return shortest_form(value);
}

std::string double_form(const Json& number) {
  const double value = value_of(number);
  const auto [digits, exponent] = Scientific::of(value, 15);
  return fmt::format("{}{}.{}E{}", std::signbit(value) ? "-" : "", digits[0],
                     digits.size() > 1 ? digits.substr(1) : "0", exponent);
}

void append_canonical(std::string& out, const Json& value) {
  if (value.is_string()) {
    append_quoted(out, value.text);
  } else if (value.kind == Json::Kind::number) {
    out += shortest_form(value_of(value));
  } else if (!value.is_array() && !value.is_object()) {
    out += value.text;
  } else {
    std::vector<const Json*> parts;
    for (const Json& part : value) parts.push_back(&part);
    if (value.is_object()) std::ranges::sort(parts, is_before_in_utf16, &Json::key);
    out += value.source.front();
    for (const Json* const part : parts) {
      if (part != parts.front()) out += ',';
      if (value.is_object()) {
        append_quoted(out, part->key);
        out += ':';
      }
      append_canonical(out, *part);
    }
    out += value.source.back();
  }
}

}  // namespace millrace::jsonld
