#include "io/records/record.hpp"

#include <algorithm>

#include "io/read/event.hpp"
#include "io/text/unicode.hpp"

namespace millrace::records {

Place Record::place_of(std::string_view part) const {
  const auto offset = static_cast<std::size_t>(part.data() - text.data());
  const std::size_t begin = text.substr(0, offset).find_last_of("\r\n") + 1;
  const std::string_view own_line = text.substr(begin, text.find_first_of("\r\n", begin) - begin);
  Place place = place_in_line({}, line + count_line_ends(text.substr(0, begin)), own_line, offset - begin, part.size());
  if (begin == 0) place.column += indent;
  return place;
}

void append_name(std::string& out, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; })) {
    out += text;
    return;
  }
  const std::size_t start = out.size();
  for (bool has_gap = false; !text.empty();) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const auto [c, bytes] = byte < 0x80 ? Decoded{byte, 1} : decode_utf8(text);
    const bool is_kept = bytes > 0 && c != '-' && c != 0xFEFF && is_pn_chars(c);
    if (is_kept && has_gap && out.size() > start) out += '_';
    for (std::size_t at = 0; is_kept && at < bytes; ++at) out += text[at];
    has_gap = !is_kept;
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
}

std::string name_for(std::string_view text) {
  std::string name;
  append_name(name, text);
  return name;
}

std::uint64_t count_line_ends(std::string_view text) {
  auto count = static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
    count += text.substr(at, 2) == "\r\n" ? 0 : 1;
  return count;
}

std::uint64_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string cited(std::string_view value) { return '"' + shortened(value) + '"'; }

}  // namespace millrace::records
