// Chunks from messages, each of which is a document in N-Quads, TriG, Jelly or DSCEP's JSON.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "io/read/chunk_source.hpp"
#include "io/read/syntax.hpp"
#include "io/transport/transport.hpp"

namespace millrace {

struct MessageOptions {
  std::optional<RdfSyntax> syntax;
  std::uint64_t producers = 0;  // The stream ends after this many `#end` messages; never, with 0.
  bool shared_blank_nodes = false;
  std::string scope;  // Starts the name of each BlankScope. Empty for the stream that has the main one.

  // If there is one, it reads each message in place of the readers of RDF. Many threads call it at once.
  std::function<void(std::string_view text, Workbench& bench)> read;
};

std::unique_ptr<ChunkSource> make_message_source(std::shared_ptr<Receiver> receiver, const MessageOptions& options);

}  // namespace millrace
