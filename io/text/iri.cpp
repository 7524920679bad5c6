#include "io/text/iri.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "io/text/unicode.hpp"

namespace millrace {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// With its colon; 0 if there is none.
std::size_t scheme_length(std::string_view iri) {
  if (iri.empty() || !is_ascii_letter(iri.front())) return 0;
  for (std::size_t i = 1; i < iri.size(); ++i) {
    const char c = iri[i];
    if (c == ':') return i + 1;
    if (!is_ascii_letter(c) && !is_ascii_digit(c) && c != '+' && c != '-' && c != '.') break;
  }
  return 0;
}

// Each keeps its punctuation, so that an absent part differs from an empty one.
struct Components {
  std::string_view scheme;
  std::string_view authority;
  std::string_view path;
  std::string_view query;
  std::string_view fragment;
};

Components split(std::string_view iri) {
  const auto take = [&iri](std::size_t bytes) {
    const std::string_view taken = iri.substr(0, bytes);
    iri.remove_prefix(taken.size());
    return taken;
  };
  Components parts;
  parts.scheme = take(scheme_length(iri));
  if (iri.starts_with("//")) parts.authority = take(iri.find_first_of("/?#", 2));
  parts.path = take(iri.find_first_of("?#"));
  parts.query = take(iri.find('#'));
  parts.fragment = iri;
  return parts;
}

// RFC 3986, section 5.2.4.
std::string remove_dot_segments(std::string_view path) {
  std::string out;
  while (!path.empty() && path != "." && path != "..") {
    if (path.starts_with("../")) {
      path.remove_prefix(3);
    } else if (path.starts_with("./") || path.starts_with("/./")) {
      path.remove_prefix(2);
    } else if (path == "/.") {
      path = "/";
    } else if (path.starts_with("/../") || path == "/..") {
      path = path.size() == 3 ? "/" : path.substr(3);
      const std::size_t slash = out.rfind('/');
      out.resize(slash == npos ? 0 : slash);
    } else {
      const std::string_view segment = path.substr(0, path.find('/', 1));
      out += segment;
      path.remove_prefix(segment.size());
    }
  }
  return out;
}

}  // namespace

bool is_absolute_iri(std::string_view iri) { return scheme_length(iri) > 0; }

bool is_valid_iri(std::string_view iri) {
  return is_absolute_iri(iri) &&
         std::ranges::all_of(iri, [](char byte) { return is_iri_character(static_cast<unsigned char>(byte)); });
}

std::string resolve_iri(std::string_view base, std::string_view reference) {
  if (base.empty() || is_absolute_iri(reference)) return std::string(reference);
  const Components from = split(base);
  const Components to = split(reference);

  std::string iri(from.scheme);
  iri += to.authority.empty() ? from.authority : to.authority;
  std::string_view query = to.query;
  if (!to.authority.empty() || to.path.starts_with('/')) {
    iri += remove_dot_segments(to.path);
  } else if (to.path.empty()) {
    iri += from.path;
    if (query.empty()) query = from.query;
  } else {
    const bool at_root = !from.authority.empty() && from.path.empty();
    std::string merged(at_root ? "/" : from.path.substr(0, from.path.rfind('/') + 1));
    merged += to.path;
    iri += remove_dot_segments(merged);
  }
  iri += query;
  iri += to.fragment;
  return iri;
}

std::string percent_encoded(std::string_view text, std::string_view plain_marks) {
  std::string encoded;
  for (const char byte : text) {
    if (is_ascii_letter(byte) || is_ascii_digit(byte) || plain_marks.find(byte) != npos) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

std::string file_iri(const std::string& path) {
  std::error_code no_working_directory;
  const std::string whole = std::filesystem::absolute(path, no_working_directory).lexically_normal();
  std::string iri = "file://";
  constexpr std::string_view plain_marks = "/-._~!$&'()*+,;=:@";
  for (std::string_view rest = whole; !rest.empty();) {
    const auto [c, bytes] = decode_utf8(rest);
    if (bytes > 0 && (c >= 0xA0 || is_ascii_letter(c) || is_ascii_digit(c) || plain_marks.find(rest[0]) != npos)) {
      iri += rest.substr(0, bytes);
      rest.remove_prefix(bytes);
    } else {
      iri += fmt::format("%{:02X}", static_cast<unsigned char>(rest[0]));
      rest.remove_prefix(1);
    }
  }
  return iri;
}

std::optional<std::string> file_path_of(std::string_view iri) {
  const Components parts = split(iri);
  const bool local = parts.authority.size() <= 2 || equal_ignoring_ascii_case(parts.authority, "//localhost");
  if (!equal_ignoring_ascii_case(parts.scheme, "file:") || !local || parts.path.empty()) return std::nullopt;
  std::string path;
  for (std::string_view rest = parts.path; !rest.empty();) {
    const bool encoded = rest.size() >= 3 && rest[0] == '%' && hex_value(rest[1]) >= 0 && hex_value(rest[2]) >= 0;
    path += encoded ? static_cast<char>((hex_value(rest[1]) * 16) + hex_value(rest[2])) : rest[0];
    rest.remove_prefix(encoded ? 3 : 1);
  }
  if (path.find('\0') != npos) return std::nullopt;
  return path;
}

}  // namespace millrace
