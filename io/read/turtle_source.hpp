// Chunks from the syntaxes that cannot be cut without parsing: Turtle, TriG and RDF/XML.
#pragma once

#include <memory>

#include "io/read/chunk_source.hpp"
#include "io/text/turtle_parser.hpp"

namespace millrace {

// One step of the parser. An error becomes a fault, and then the step is `end` if the builder stops at faults.
TurtleParser::Step step_into(TurtleParser& parser, ChunkBuilder& builder, bool may_wait, bool& faulty);

std::unique_ptr<ChunkSource> make_turtle_source(std::unique_ptr<ByteSource> bytes, std::string name, std::string base,
                                                TurtleSyntax syntax, BlankScope scope, const Limits& limits);

// The whole document is one chunk.
std::unique_ptr<ChunkSource> make_rdfxml_source(std::unique_ptr<ByteSource> bytes, std::string name, std::string base,
                                                BlankScope scope);

}  // namespace millrace
