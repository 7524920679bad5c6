// How the records of a stream become events.
#pragma once

#include <string>

namespace millrace {

struct MappingOptions {
  std::string path;  // Empty if the stream is RDF.
  std::string text;  // Unless it is empty, it stands for the content of that file.
};

}  // namespace millrace
