#include "io/records/time_zone.hpp"

#include <fmt/format.h>
#include <unicode/ucal.h>

#include <array>

#include "io/text/late_library.hpp"

namespace millrace::records {
namespace {

const LateLibrary& calendar_library() {
  static const LateLibrary library(MILLRACE_ICU_I18N_LIBRARY, "--time-zone");
  return library;
}

#define FROM_ICU(function) MILLRACE_LATE(calendar_library(), function)

// In minutes. `side` says which to take where the clocks change.
int offset_at(UCalendar* calendar, std::int64_t local_seconds, UTimeZoneLocalOption side) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t standard_ms = 0;
  std::int32_t summer_ms = 0;
  FROM_ICU(ucal_setMillis)(calendar, static_cast<double>(local_seconds) * 1000, &status);
  FROM_ICU(ucal_getTimeZoneOffsetFromLocal)(calendar, side, side, &standard_ms, &summer_ms, &status);
  return (standard_ms + summer_ms) / 60'000;
}

}  // namespace

TimeZone::TimeZone(std::string name) : name_(std::move(name)), offset_(read_offset(name_)) {
  if (name_.empty() || offset_) return;
  const std::u16string id(name_.begin(), name_.end());
  const auto size = static_cast<std::int32_t>(id.size());
  UErrorCode status = U_ZERO_ERROR;
  std::array<UChar, 128> canonical{};
  UBool is_known = 0;
  FROM_ICU(ucal_getCanonicalTimeZoneID)(id.data(), size, canonical.data(), canonical.size(), &is_known, &status);
  // ICU also takes short names, but in a sense of its own: its BST is in Bangladesh.
  if (is_known != 0 && name_.find('/') != std::string::npos)
    calendar_ = {FROM_ICU(ucal_open)(id.data(), size, "", UCAL_GREGORIAN, &status), FROM_ICU(ucal_close)};
  if (!calendar_) {
    throw UsageError(fmt::format("--time-zone names {}, which is not known", cited(name_)),
                     "give an offset such as +02:00, or a place such as Europe/Oslo");
  }
}

void TimeZone::complete(DateTime& time, bool is_only_date) {
  if (time.zone) return;
  time.zone = offset_;
  if (!calendar_) return;
  const int before = offset_at(calendar_.get(), time.local_seconds(), UCAL_TZ_LOCAL_FORMER);
  const int after = offset_at(calendar_.get(), time.local_seconds(), UCAL_TZ_LOCAL_LATTER);
  time.zone = before;
  if (before == after || is_only_date) return;
  throw SyntaxError(fmt::format("that night the clocks in {} {} {:02}:{:02}{}", name_, after > before ? "skip" : "show",
                                time.hour, time.minute, after > before ? "" : " twice"),
                    "write the time with its offset, or give --time-zone an offset such as +01:00");
}

}  // namespace millrace::records
