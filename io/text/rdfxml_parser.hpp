// RDF/XML through Raptor2, closed to files and to the network.
#pragma once

#include <string>

#include "io/text/byte_source.hpp"
#include "io/text/limits.hpp"
#include "io/text/statement.hpp"

namespace millrace {

// Reads the whole document. Statements reach the sink as they are found, so some may precede an error. A document
// that declares an external entity is refused. Calls from several threads take turns.
void parse_rdfxml(ByteSource& source, const std::string& source_name, const std::string& base, const Limits& limits,
                  StatementSink& sink);

}  // namespace millrace
