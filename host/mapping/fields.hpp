// What a mapping reads of a record: each variable that it does not bind itself is a field.
#pragma once

#include <optional>
#include <vector>

#include "host/mapping/origin.hpp"
#include "host/query/algebra.hpp"
#include "io/records/record.hpp"

namespace millrace {

struct MappedFields {
  std::vector<records::Field> fields;
  std::vector<algebra::Variable> variables;  // Of all fields but the time's, if the mapping does not name that.
  std::vector<OriginVariable> origins;
  std::optional<algebra::Variable> time;  // If the mapping binds it.
};

// Throws QueryError if the query is no mapping. An empty `time_name` is for events that need no time.
MappedFields fields_of(const algebra::Query& query, const std::string& time_name);

}  // namespace millrace
