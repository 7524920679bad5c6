// The zone of times that state none: a fixed offset, or a place with its summer time, by ICU's rules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/records/dates.hpp"

namespace millrace::records {

// For one thread.
class TimeZone {
 public:
  // An empty name leaves times as they are. Throws UsageError.
  explicit TimeZone(std::string name);

  // Throws SyntaxError, with no place, for a time that the clocks there skip or show twice.
  void complete(DateTime& time, bool is_only_date);

 private:
  std::string name_;
  std::optional<int> offset_;
  std::shared_ptr<void*> calendar_;
};

}  // namespace millrace::records
