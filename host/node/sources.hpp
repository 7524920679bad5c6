// From a stream's options to the source of its chunks.
#pragma once

#include <memory>

#include "host/node/options.hpp"
#include "io/read/chunk_source.hpp"

namespace millrace {

// `scope` is that of the stream's blank nodes.
std::unique_ptr<ChunkSource> source_of_messages(std::shared_ptr<Receiver> receiver, const StreamOptions& stream,
                                                const BlankScope& scope, const Limits& limits);
std::unique_ptr<ChunkSource> source_of_file(const StreamOptions& stream, const BlankScope& scope, const Limits& limits,
                                            int stop_descriptor);

}  // namespace millrace
