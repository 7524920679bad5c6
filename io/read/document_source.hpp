// Opens a file or a pipe in any RDF syntax.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/read/chunk_source.hpp"
#include "io/read/syntax.hpp"
#include "io/text/byte_source.hpp"

namespace millrace {

struct Document {
  std::string path;  // "-" is standard input.
  std::optional<RdfSyntax> syntax;
  BlankScope scope;

  [[nodiscard]] std::string name() const { return path == "-" ? "<stdin>" : path; }
};

std::unique_ptr<ByteSource> open_bytes(const Document& document, int stop_descriptor = -1);

// Where neither the document nor its extension gives a syntax, its text does. Opening does not wait. See open_text().
std::unique_ptr<ChunkSource> open_document(const Document& document, const Limits& limits, int stop_descriptor = -1);

// For a caller that has opened its `bytes` already, and has only peeked at them.
std::unique_ptr<ChunkSource> open_document(const Document& document, std::unique_ptr<ByteSource> bytes,
                                           const Limits& limits);

}  // namespace millrace
