#include "host/options/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "host/query/duration.hpp"
#include "io/text/unicode.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

[[noreturn]] void refuse(std::string_view option, std::string_view wanted, std::string_view text) {
  throw UsageError(fmt::format("{} takes {}, not \"{}\"", option, wanted, text));
}

// Takes a number off the front of `text`.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc();
}

bool exists(const std::filesystem::path& path) {
  std::error_code unused;
  return std::filesystem::exists(path, unused);
}

// Such as day=1/results.csv, where that folder is there.
bool is_in_named_folder(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.find('=') != std::string::npos && !folder.ends_with('=') && exists(folder);
}

}  // namespace

std::uint64_t count_value(std::string_view option, std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::string_view rest = text;
  std::uint64_t count = 0;
  if (!take_number(rest, count) || !rest.empty() || count < least || count > most) {
    refuse(option, fmt::format("a whole number from {} to {}", least, most), text);
  }
  return count;
}

std::uint64_t size_value(std::string_view option, std::string_view text, std::uint64_t most) {
  std::string_view rest = text;
  double size = 0;
  const bool is_number = take_number(rest, size);
  std::string unit = ascii_lowered(rest.substr(rest.starts_with(' ') ? 1 : 0));
  if (const std::size_t power = unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit[0]);
      power != std::string::npos) {
    size = std::ldexp(size, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  }
  const bool in_range = size >= 1 && size <= static_cast<double>(most);
  if (!is_number || (!unit.empty() && unit != "b") || !in_range) {
    refuse(option, fmt::format("a size such as 512M or 2G, up to {}", describe_bytes(most)), text);
  }
  return static_cast<std::uint64_t>(size);
}

double positive_value(std::string_view option, std::string_view text) {
  std::string_view rest = text;
  double value = 0;
  if (!take_number(rest, value) || !rest.empty() || !std::isfinite(value) || value <= 0)
    refuse(option, "a number above 0", text);
  return value;
}

Duration duration_value(std::string_view option, std::string_view text) {
  try {
    const Duration duration = parse_duration(text);
    if (duration > longest_duration) refuse(option, "at most " + format_duration(longest_duration), text);
    return duration;
  } catch (const SyntaxError& error) {
    throw UsageError(fmt::format("{}: {}", option, error.what()), error.help());
  }
}

Timestamp time_value(std::string_view option, std::string_view text) {
  const ParsedTimestamp parsed = parse_timestamp(text, std::chrono::milliseconds(1));
  if (parsed.outcome != ParsedTimestamp::Outcome::ok) refuse(option, "a time such as 2013-02-01T00:00:00Z", text);
  return parsed.time;
}

std::pair<std::string, std::string> named_place(const std::string& text) {
  const auto split_at = [&](std::size_t equals) { return std::pair(text.substr(0, equals), text.substr(equals + 1)); };
  if (const std::size_t close = text.find(">="); text.starts_with('<') && close != std::string::npos)
    return split_at(close + 1);
  const std::size_t last = text.rfind('=');
  if (last == std::string::npos || text.starts_with("ipc://") || text.starts_with("link+ipc://") ||
      text.starts_with('/') || text.starts_with("./") || exists(text) || is_in_named_folder(text))
    return {"", text};
  for (std::size_t equals = text.find('='); equals < last; equals = text.find('=', equals + 1)) {
    if (exists(text.substr(equals + 1))) return split_at(equals);
  }
  return split_at(last);
}

}  // namespace millrace
