// The variables that tell a mapping where its record came from: ?ROWNUM, ?MQTT_TOPIC, and ?MQTT_TOPIC_0 and so on.
#pragma once

#include <optional>
#include <string_view>

#include "host/query/algebra.hpp"
#include "io/records/record_reader.hpp"

namespace millrace {

struct OriginVariable {
  enum class Kind : std::uint8_t { record_number, topic, topic_level };

  Kind kind = Kind::record_number;
  std::size_t level = 0;
  algebra::Variable variable{};
  records::Field field;  // How its text is read.

  static std::optional<OriginVariable> named(std::string_view name);

  // Throws SyntaxError if it cannot be cast, or is required and the record has no topic or too short a one.
  [[nodiscard]] TermId value_for(const records::Record& record, records::RecordReader& reader) const;
};

}  // namespace millrace
