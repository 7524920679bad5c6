// Cuts N-Quads or N-Triples into blocks of whole lines.
#pragma once

#include <memory>

#include "io/read/chunk_source.hpp"
#include "io/text/byte_source.hpp"

namespace millrace {

// A regular file's blocks are also fetched in parallel. `name` is for errors.
std::unique_ptr<ChunkSource> make_line_source(std::unique_ptr<ByteSource> bytes, std::string name, bool allow_graph,
                                              BlankScope scope, std::size_t block_size = block_bytes);

}  // namespace millrace
