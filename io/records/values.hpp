// From the text of a field to the text that its cast, or the event's time, needs.
#pragma once

#include <string>
#include <string_view>

#include "io/records/time_zone.hpp"
#include "io/timestamp.hpp"

namespace millrace::records {

// Nothing if it is not UTF-8, and `encoding` is empty or does not fit. It may lie in `room`.
std::optional<std::string_view> as_utf8(std::string_view text, const std::string& encoding, std::string& room);

// For one thread. What it returns lasts until the next call, and what it throws is a SyntaxError with no place.
class ValueReader {
 public:
  // Throws UsageError.
  explicit ValueReader(const Options& options);

  // Empty if there is no value.
  std::string_view respell(std::string_view text, const Field& field, const Habits& habits);

  // `text` is a number, or else as respell() gives it.
  static ParsedTimestamp time_of(std::string_view text, Duration unit);

 private:
  bool try_respell(std::string_view text, const Field& field, const Habits& habits);
  bool respell_date(std::string_view text, bool is_only_date, const Habits& habits);

  TimeZone zone_;
  std::string room_;
};

}  // namespace millrace::records
