#include "kernels/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace millrace {
namespace {

constexpr std::size_t excerpt_reach = 80;  // Bytes shown on each side of the spot.

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// The length of the sequence that starts `text`, or 0 if it is cut short or starts in the middle.
std::size_t sequence_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < length || !std::all_of(text.begin() + 1, text.begin() + length, continues)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || no_character ? 0 : length;
}

std::uint64_t code_points(std::string_view text) {
  std::uint64_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(std::max<std::size_t>(1, sequence_length(text)));
  return count;
}

}  // namespace

Place place_in_line(std::string source, std::uint64_t line, std::string_view line_text, std::size_t offset,
                    std::size_t bytes) {
  offset = std::min(offset, line_text.size());
  std::size_t begin = offset > excerpt_reach ? offset - excerpt_reach : 0;
  std::size_t end = std::min(line_text.size(), offset + excerpt_reach);
  while (begin > 0 && begin < offset && continues(line_text[begin])) ++begin;
  while (end > offset && end < line_text.size() && continues(line_text[end])) --end;

  Place place;
  place.source = std::move(source);
  place.line = line;
  place.column = code_points(line_text.substr(0, offset)) + 1;
  if (begin > 0) place.excerpt = "...";
  place.excerpt_column = place.excerpt.size() + code_points(line_text.substr(begin, offset - begin)) + 1;
  place.excerpt += line_text.substr(begin, end - begin);
  if (end < line_text.size()) place.excerpt += "...";
  place.width = std::max<std::uint64_t>(1, code_points(line_text.substr(offset, std::min(bytes, end - offset))));
  return place;
}

Error::Error(const std::string& message, std::string help) : Error(Place{}, message, std::move(help)) {}

Error::Error(Place place, const std::string& message, std::string help)
    : std::runtime_error(printable(message)),
      details_(std::make_shared<const Details>(Details{std::move(place), std::move(help)})) {}

std::string to_string(const Place& place) {
  std::string text = printable(place.source);
  if (place.line > 0) text += fmt::format(":{}:{}", place.line, std::max<std::uint64_t>(1, place.column));
  return text;
}

std::string render(const Error& error, std::string_view severity) {
  const Place& place = error.place();
  const std::string where = place.source.empty() ? "millrace" : to_string(place);
  std::string text = fmt::format("{}: {}: {}\n", where, severity, error.what());
  if (!place.excerpt.empty()) {
    const std::string number = std::to_string(place.line);
    text += fmt::format("  {} | {}\n", number, printable(place.excerpt));
    text += fmt::format("  {} | {}^{}\n", std::string(number.size(), ' '),
                        std::string(std::max<std::uint64_t>(1, place.excerpt_column) - 1, ' '),
                        std::string(std::max<std::uint64_t>(1, place.width) - 1, '~'));
  }
  if (!error.help().empty()) text += fmt::format("  help: {}\n", printable(error.help()));
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    const auto lead = static_cast<unsigned char>(text.front());
    const bool c1_control = length == 2 && lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    if (lead == '\t') {
      shown += ' ';
    } else if (length == 0 || lead < 0x20 || lead == 0x7F || c1_control) {
      shown += "\uFFFD";
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return shown;
}

std::string describe_bytes(std::uint64_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units.at(unit));
}

}  // namespace millrace
