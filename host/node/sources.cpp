#include "host/node/sources.hpp"

#include "host/mapping/mapped_sources.hpp"
#include "io/read/document_source.hpp"
#include "io/read/message_source.hpp"

namespace millrace {
namespace {

bool is_mapped(const StreamOptions& stream) {
  if (stream.mapping.is_given() && !stream.event_end.empty())
    throw UsageError("--event-end is for bare triples, and with --mapping each record is an event");
  return stream.mapping.is_given();
}

}  // namespace

std::unique_ptr<ChunkSource> source_of_messages(std::shared_ptr<Receiver> receiver, const StreamOptions& stream,
                                                const BlankScope& scope, const Limits& limits) {
  const MessageOptions options{stream.syntax, stream.producers, stream.shared_blank_nodes, scope.name};
  if (is_mapped(stream)) return make_mapped_message_source(std::move(receiver), options, stream.mapping, limits);
  return make_message_source(std::move(receiver), options);
}

std::unique_ptr<ChunkSource> source_of_file(const StreamOptions& stream, const BlankScope& scope, const Limits& limits,
                                            int stop_descriptor) {
  const Document document{stream.source, stream.syntax, scope};
  if (is_mapped(stream)) return open_mapped_document(document, stream.mapping, limits, stop_descriptor);
  if (const std::string extension = extension_of(stream.source);
      !stream.syntax && (extension == "csv" || extension == "tsv"))
    throw UsageError(stream.source + " is a table, and needs --mapping", "docs/mappings.md shows how to write one");
  return open_document(document, limits, stop_descriptor);
}

}  // namespace millrace
