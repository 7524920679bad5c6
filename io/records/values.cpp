#include "io/records/values.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>

#include "io/records/numbers.hpp"
#include "io/text/unicode.hpp"

namespace millrace::records {
namespace {

constexpr std::array<std::string_view, 7> kind_names{"text",          "a number", "a number",         "an integer",
                                                     "true or false", "a date",   "a date and a time"};

std::string_view without_padding(std::string_view text) {
  if (!text.empty() && is_ascii_digit(text.front()) && is_ascii_digit(text.back())) return text;
  for (std::size_t size = 0; std::exchange(size, text.size()) != text.size();) {
    for (const std::string_view space : {" ", "\t", "\n", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

bool respell_boolean(std::string_view text, std::string& out) {
  if (text == "1" || equal_ignoring_ascii_case(text, "true")) out = "true";
  if (text == "0" || equal_ignoring_ascii_case(text, "false")) out = "false";
  return !out.empty();
}

}  // namespace

std::optional<std::string_view> as_utf8(std::string_view text, const std::string& encoding, std::string& room) {
  if (find_invalid_utf8(text) == std::string_view::npos) return text;
  if (encoding.empty() || text.size() > std::size_t{1} << 28U) return std::nullopt;
  room.resize(text.size() * 4);
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t size = ucnv_convert("UTF-8", encoding.c_str(), room.data(), static_cast<std::int32_t>(room.size()),
                                         text.data(), static_cast<std::int32_t>(text.size()), &status);
  if (U_FAILURE(status) != 0) return std::nullopt;
  room.resize(static_cast<std::size_t>(size));
  return room.find("\uFFFD") == std::string::npos ? std::optional<std::string_view>(room) : std::nullopt;
}

ValueReader::ValueReader(const Options& options) : zone_(options.time_zone) {
  if (options.encoding.empty()) return;
  UErrorCode status = U_ZERO_ERROR;
  if (ucnv_countAliases(options.encoding.c_str(), &status) > 0) return;
  throw UsageError(fmt::format("--encoding names {}, which is not known", cited(options.encoding)),
                   "some are windows-1252, windows-1250, windows-1251, iso-8859-15, macintosh and gbk");
}

std::string_view ValueReader::respell(std::string_view text, const Field& field, const Habits& habits) {
  if (field.kind == Field::Kind::text && !field.is_time) return text;
  const std::string_view core = without_padding(text);
  room_.clear();
  if (core.empty() || try_respell(core, field, habits)) return room_;
  if (field.is_time) {
    throw SyntaxError(
        fmt::format("{} is not a time", cited(text)),
        "write it like 2025-06-01 20:00:10, or as a number of milliseconds since 1970 with all its digits");
  }
  if (!field.is_strict) return text;
  throw SyntaxError(fmt::format("the mapping casts ?{}, and {} is not {}", field.name, cited(text),
                                kind_names.at(static_cast<std::size_t>(field.kind))),
                    "to leave such values out, put the cast in COALESCE( )");
}

bool ValueReader::try_respell(std::string_view text, const Field& field, const Habits& habits) {
  switch (field.kind) {
    case Field::Kind::boolean: return respell_boolean(text, room_);
    case Field::Kind::date: return respell_date(text, true, habits);
    case Field::Kind::date_time: return respell_date(text, false, habits);
    case Field::Kind::text: break;
    default: return respell_number(text, field.kind, habits, room_);
  }
  // A time. Digits alone count units, even where they could be a date, and with an exponent some have been lost.
  if (!std::ranges::all_of(text, is_ascii_digit) && respell_date(text, false, habits)) return true;
  return text.find_first_of("Ee") == std::string_view::npos &&
         respell_number(text, Field::Kind::decimal, habits, room_);
}

bool ValueReader::respell_date(std::string_view text, bool is_only_date, const Habits& habits) {
  std::optional<DateTime> time = read_date_time(text, habits.date_order);
  if (!time || (is_only_date && !time->is_midnight())) return false;
  zone_.complete(*time, is_only_date);
  time->append_to(room_, !is_only_date);
  return true;
}

ParsedTimestamp ValueReader::time_of(std::string_view text, Duration unit) {
  const ParsedTimestamp parsed = parse_timestamp(text, unit);
  // As a spreadsheet's days, these are the years 1954 to 2119.
  const Duration since = parsed.time.time_since_epoch();
  if (parsed.from_number && unit == std::chrono::milliseconds(1) && since % unit != Duration(0) &&
      since > unit * 20'000 && since < unit * 80'000) {
    throw SyntaxError(fmt::format("the time {} looks like a spreadsheet's count of days", cited(text)),
                      "give the column the format of a date and time, and save it again");
  }
  if (parsed.outcome == ParsedTimestamp::Outcome::ok) return parsed;
  if (parsed.outcome == ParsedTimestamp::Outcome::malformed)
    throw SyntaxError(fmt::format("{} is not a time", cited(text)));
  throw SyntaxError(fmt::format("the time {} is outside the years {}", cited(text), timestamp_years),
                    "a number counts milliseconds, unless --time-unit says otherwise");
}

}  // namespace millrace::records
