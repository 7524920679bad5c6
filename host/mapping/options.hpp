// How the records of a stream become events.
#pragma once

#include <string>

#include "io/records/options.hpp"

namespace millrace {

struct MappingOptions {
  std::string path;        // Empty if the stream is RDF.
  std::string text;        // Unless it is empty, it stands for the content of that file.
  std::string time_field;  // Empty for `time`.
  records::Options records;

  [[nodiscard]] bool is_given() const { return !path.empty() || !text.empty(); }
};

}  // namespace millrace
