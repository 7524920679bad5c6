#include "io/records/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "io/text/unicode.hpp"

namespace millrace::records {
namespace {

constexpr int longest_shift = 400;  // Past that of any double.

struct Numeral {
  bool is_negative = false;
  std::string digits;
  std::size_t places = 0;  // How many of them follow the decimal mark.
  std::optional<int> exponent;
  DecimalMark mark = DecimalMark::unknown;
  bool may_be_whole = false;  // Its one mark may as well part thousands.
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t take_digits(std::string_view& text, std::string& digits) {
  std::size_t count = 0;
  for (; count < text.size() && is_ascii_digit(text[count]); ++count) digits += text[count];
  text.remove_prefix(count);
  return count;
}

// Gives a space for any that can only part groups, and 0 for none.
char take_mark(std::string_view& text) {
  if (take_prefix(text, ".")) return '.';
  if (take_prefix(text, ",")) return ',';
  for (const std::string_view space : {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (take_prefix(text, space)) return ' ';
  }
  return 0;
}

// In accounts it may follow, or be a pair of brackets.
bool take_minus(std::string_view& text) {
  if (take_prefix(text, "+")) return false;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) return true;
  if (!text.ends_with('-') && !(text.ends_with(')') && take_prefix(text, "("))) return false;
  text.remove_suffix(1);
  return true;
}

bool take_exponent(std::string_view text, std::optional<int>& exponent) {
  if (text.empty()) return true;
  if (!take_prefix(text, "E") && !take_prefix(text, "e")) return false;
  if (take_prefix(text, "+") && text.starts_with('-')) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent.emplace());
  return error == std::errc() && end == text.end();
}

std::optional<Numeral> read_numeral(std::string_view text) {
  Numeral number;
  number.is_negative = take_minus(text);
  const std::size_t leading = take_digits(text, number.digits);
  const bool may_group = leading >= 1 && leading <= 3 && number.digits[0] != '0';

  // Each mark is taken for the decimal one, until another shows that it parted groups. India's have two digits.
  char grouping = 0;
  char last = 0;
  while (const char mark = text.empty() ? '\0' : take_mark(text)) {
    if (last != 0) {
      if (!may_group || (grouping != 0 && grouping != last) || number.places < (mark == last ? 2 : 3) ||
          number.places > 3)
        return std::nullopt;
      grouping = last;
    }
    last = mark;
    number.places = take_digits(text, number.digits);
  }
  if (number.digits.empty() || !take_exponent(text, number.exponent)) return std::nullopt;
  if (last == ' ' || (last != 0 && last == grouping)) {
    if (!may_group || number.places != 3 || (grouping != 0 && grouping != last)) return std::nullopt;
    number.places = 0;
    if (last != ' ') number.mark = last == ',' ? DecimalMark::point : DecimalMark::comma;
  } else if (last != 0) {
    number.mark = last == ',' ? DecimalMark::comma : DecimalMark::point;
    number.may_be_whole = may_group && grouping == 0 && number.places == 3 && !number.exponent;
  }
  return number;
}

void settle_mark(Numeral& number, std::string_view text, const Habits& habits) {
  if (number.mark == DecimalMark::unknown || number.mark == habits.decimal_mark) return;
  if (habits.decimal_mark != DecimalMark::unknown) {
    if (!number.may_be_whole) {
      throw SyntaxError(fmt::format("{} is no number where the decimal mark is a {}", cited(text),
                                    habits.decimal_mark == DecimalMark::point ? "point" : "comma"),
                        "that is as --decimal-mark says, or else as the first rows show");
    }
    number.places = 0;
  } else if (number.may_be_whole && (number.mark == DecimalMark::comma || habits.doubts_point)) {
    throw SyntaxError(fmt::format("{} may be a fraction, or the whole number {}{}", cited(text),
                                  number.is_negative ? "-" : "", number.digits),
                      "say which with --decimal-mark comma or --decimal-mark point");
  }
}

// The usual case, which needs no change.
bool is_plain(std::string_view text, Field::Kind kind, const Habits& habits) {
  const auto point = static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii_digit) - text.begin());
  if (point == text.size()) return true;
  return kind != Field::Kind::integer && habits.decimal_mark != DecimalMark::comma && !habits.doubts_point &&
         point > 0 && text[point] == '.' && text.back() > '0' &&
         std::ranges::all_of(text.substr(point + 1), is_ascii_digit);
}

// Only a floating number may have an exponent.
bool shift_exponent_away(Numeral& number) {
  if (!number.exponent) return true;
  const int exponent = *std::exchange(number.exponent, std::nullopt);
  if (exponent < -longest_shift || exponent > longest_shift) return false;
  const std::int64_t places = static_cast<std::int64_t>(number.places) - exponent;
  number.digits.append(static_cast<std::size_t>(std::max<std::int64_t>(-places, 0)), '0');
  number.places = static_cast<std::size_t>(std::max<std::int64_t>(places, 0));
  if (number.places >= number.digits.size()) number.digits.insert(0, number.places + 1 - number.digits.size(), '0');
  return true;
}

}  // namespace

bool respell_number(std::string_view text, Field::Kind kind, const Habits& habits, std::string& out) {
  const bool is_special = kind == Field::Kind::floating && (text == "NaN" || text == "INF" || text == "-INF");
  if (is_special || is_plain(text, kind, habits)) {
    out += text;
    return true;
  }
  std::optional<Numeral> read = read_numeral(text);
  if (!read) return false;
  Numeral& number = *read;
  settle_mark(number, text, habits);
  // A spreadsheet that shows a long integer as 1.40772E+12 has lost its last digits.
  if (kind == Field::Kind::integer && number.exponent > static_cast<int>(number.places)) return false;
  if (kind != Field::Kind::floating && !shift_exponent_away(number)) return false;
  const std::string_view whole = std::string_view(number.digits).substr(0, number.digits.size() - number.places);
  std::string_view fraction = std::string_view(number.digits).substr(whole.size());
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  if (kind == Field::Kind::integer && !fraction.empty()) return false;
  if (number.is_negative) out += '-';
  out += whole.empty() ? "0" : whole;
  if (!fraction.empty()) (out += '.') += fraction;
  if (number.exponent) (out += 'E') += std::to_string(*number.exponent);
  return true;
}

DecimalMark mark_shown_by(std::string_view text) {
  const std::optional<Numeral> number = read_numeral(text);
  return number && !number->may_be_whole ? number->mark : DecimalMark::unknown;
}

}  // namespace millrace::records
