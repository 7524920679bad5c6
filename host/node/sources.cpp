#include "host/node/sources.hpp"

#include "io/read/document_source.hpp"
#include "io/read/message_source.hpp"

namespace millrace {

std::unique_ptr<ChunkSource> source_of_messages(std::shared_ptr<Receiver> receiver, const StreamOptions& stream,
                                                const BlankScope& scope, const Limits& /*limits*/) {
  return make_message_source(std::move(receiver),
                             {stream.syntax, stream.producers, stream.shared_blank_nodes, scope.name});
}

std::unique_ptr<ChunkSource> source_of_file(const StreamOptions& stream, const BlankScope& scope, const Limits& limits,
                                            int stop_descriptor) {
  return open_document({stream.source, stream.syntax, scope}, limits, stop_descriptor);
}

}  // namespace millrace
