#include "host/node/kb_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "io/read/document_source.hpp"
#include "io/read/snapshot_source.hpp"

namespace millrace {
namespace {

bool is_empty_file(const std::string& path) {
  std::error_code unused;
  return path != "-" && std::filesystem::is_regular_file(path, unused) && std::filesystem::is_empty(path, unused);
}

}  // namespace

std::unique_ptr<ChunkSource> open_kb_file(const Dataset::File& file, const BlankScope& scope,
                                          const ReadOptions& options, int stop_descriptor) {
  if (file.snapshot) return make_snapshot_source(*file.snapshot, blocks_to_read(file.stored(), options), scope);
  const Document document{.path = file.path, .scope = scope};
  std::unique_ptr<ByteSource> bytes = open_bytes(document, stop_descriptor);
  const std::string_view start = bytes->peek(snapshot::signature.size());
  if (snapshot::starts_as_snapshot(start)) {
    throw IoError(Place{document.name()}, "a snapshot is mapped into memory, so it cannot be compressed or piped",
                  "unpack or save it, and name that file");
  }
  // A snapshot that has lost all of its bytes must not pass for a text with no triples.
  if (start.empty() && is_empty_file(file.path) && !syntax_for_extension(extension_of(file.path))) {
    throw IoError(Place{file.path}, "the file is empty",
                  "if it was a snapshot, build it again; an empty graph needs an extension such as .ttl");
  }
  return open_document(document, std::move(bytes), options.limits);
}

void check_holds(const Dataset::File& file, const TripleKinds& kinds, bool with_graphs, const std::string& user) {
  if (!file.snapshot) return;
  const auto refuse = [&](const std::string& lacking) {
    throw QueryError(Place{file.path},
                     fmt::format("the snapshot was cut down for other queries, and {} needs {}", user, lacking),
                     "build it again from all of the KB's files, with --for this query and its --entail and --rules; "
                     "for --why, or for --entail with --kb-updates, leave out --for");
  };
  if (with_graphs && file.stored().graphs == snapshot::Graphs::left_out) refuse("its named graphs");
  for (const TripleKind& kind : kinds.all()) {
    if (!file.stored().held.covers(kind))
      refuse(kind.predicate.empty() ? "all triples" : "the triples " + kind.pattern());
  }
}

void show_warnings(const Chunk& chunk, const Dataset::File& file, Log& log) {
  for (const Error& warning : chunk.warnings) log.warn(in_source(warning, Document{file.path}.name()));
}

void raise_fault(const Chunk& chunk, const Dataset::File& file, std::uint64_t lines_before) {
  if (chunk.faults.empty()) return;
  Fault fault = chunk.faults.front();
  fault.place.source = Document{file.path}.name();
  fault.place.line += lines_before;
  fault.raise();
}

}  // namespace millrace
