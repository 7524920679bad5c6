// Opens one file of a dataset, whether it is text or lies in a snapshot.
#pragma once

#include <memory>
#include <string>

#include "host/node/dataset.hpp"
#include "io/read/chunk_source.hpp"

namespace millrace {

std::unique_ptr<ChunkSource> open_kb_file(const Dataset::File& file, const BlankScope& scope,
                                          const ReadOptions& options, int stop_descriptor);

// Refuses a snapshot that was cut down for other queries, and lacks some of this. `user` is who needs it.
void check_holds(const Dataset::File& file, const TripleKinds& kinds, bool with_graphs, const std::string& user);

void show_warnings(const Chunk& chunk, const Dataset::File& file, Log& log);

// Throws the chunk's first error, if it has any.
void raise_fault(const Chunk& chunk, const Dataset::File& file, std::uint64_t lines_before);

}  // namespace millrace
