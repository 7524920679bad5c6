#include "io/read/document_source.hpp"

#include <algorithm>

#include "io/dscep/messages.hpp"
#include "io/jsonld/reader.hpp"
#include "io/read/block_reader.hpp"
#include "io/read/jelly_source.hpp"
#include "io/read/line_source.hpp"
#include "io/read/turtle_source.hpp"
#include "io/text/iri.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_examined = std::size_t{1} << 20U;

// A source whose start has been read, and is given again.
class Replay final : public ByteSource {
 public:
  Replay(std::string start, std::unique_ptr<ByteSource> rest) : start_(std::move(start)), rest_(std::move(rest)) {}

  std::size_t read(std::span<char> into) override {
    if (given_ == start_.size()) return rest_->read(into);
    const std::size_t size = start_.copy(into.data(), into.size(), given_);
    given_ += size;
    return size;
  }

  bool ready() override { return given_ < start_.size() || rest_->ready(); }
  std::string_view peek(std::size_t most) override {
    return given_ < start_.size() ? std::string_view(start_).substr(given_, most) : rest_->peek(most);
  }
  [[nodiscard]] std::optional<FileRange> file_range() const override { return rest_->file_range(); }
  [[nodiscard]] std::optional<double> progress() const override { return rest_->progress(); }
  [[nodiscard]] int descriptor() const override { return rest_->descriptor(); }

 private:
  std::string start_;
  std::size_t given_ = 0;
  std::unique_ptr<ByteSource> rest_;
};

std::unique_ptr<ChunkSource> make_source(std::unique_ptr<ByteSource> bytes, const Document& document, RdfSyntax syntax,
                                         const Limits& limits) {
  if (syntax == RdfSyntax::nquads || syntax == RdfSyntax::ntriples) {
    return make_line_source(std::move(bytes), document.name(), syntax == RdfSyntax::nquads, document.scope);
  }
  if (syntax == RdfSyntax::jelly) return make_jelly_source(std::move(bytes), document.name(), document.scope, limits);
  if (syntax == RdfSyntax::dscep) return dscep::make_source(std::move(bytes), document.scope);
  std::string base = file_iri(document.path == "-" ? "stdin" : document.path);
  if (syntax == RdfSyntax::jsonld) return jsonld::make_source(std::move(bytes), std::move(base), document.scope);
  if (syntax == RdfSyntax::rdfxml)
    return make_rdfxml_source(std::move(bytes), document.name(), std::move(base), document.scope);
  return make_turtle_source(std::move(bytes), document.name(), std::move(base),
                            syntax == RdfSyntax::trig ? TurtleSyntax::trig : TurtleSyntax::turtle, document.scope,
                            limits);
}

// Reads until the text shows its syntax. Plain triples do not, but they mean the same in each, so a pipe that pauses
// has them handed on: they may be heartbeats or events.
class UnknownSyntax final : public ChunkSource {
 public:
  UnknownSyntax(std::unique_ptr<ByteSource> bytes, Document document, const Limits& limits)
      : descriptor_(bytes->descriptor()), bytes_(std::move(bytes)), document_(std::move(document)), limits_(limits) {}

  std::unique_ptr<ChunkSource> known_source() && {
    while (!source_) examine_more();
    return std::move(source_);
  }

  Taken take(Workbench& bench, bool may_wait) override {
    while (!source_) {
      const bool is_ready = bytes_->ready();
      const PlainStart plain = is_ready ? PlainStart{} : plain_start_of(start_);
      if (plain.bytes > 0) {
        bench.parsed = parse_start(plain.bytes, bench);
        return Taken::block;
      }
      const ReadOptions& options = bench.builder.options();
      if (plain.has_later_triple && (options.takes_plain_triples || options.has_bare_triples())) {
        settle(RdfSyntax::nquads);  // No graph may ever come to decide.
      } else if (is_ready || may_wait) {
        examine_more();
      } else {
        return Taken::nothing_yet;
      }
    }
    return source_->take(bench, may_wait);
  }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    return bench.parsed ? std::move(bench.parsed) : source_->parse(bench);
  }

  [[nodiscard]] int descriptor() const override { return descriptor_; }

 private:
  void examine_more() {
    std::string more(block_bytes / 4, '\0');
    const std::size_t size = bytes_->read(more);
    start_.append(more, 0, size);
    const std::optional<RdfSyntax> syntax = recognise_syntax(size == 0 ? start_ + '\n' : start_);
    if (syntax || size == 0 || start_.size() >= most_examined) settle(syntax.value_or(RdfSyntax::nquads));
  }

  void settle(RdfSyntax syntax) {
    source_ = make_source(std::make_unique<Replay>(std::move(start_), std::move(bytes_)), document_, syntax, limits_);
  }

  std::shared_ptr<Chunk> parse_start(std::size_t size, Workbench& bench) {
    bench.text.assign(start_, 0, size).append(text_padding, ' ');
    start_.erase(0, size);
    bench.builder.set_scope(document_.scope);
    const BlockSummary summary =
        read_block({bench.text.data(), size}, {.stop_at_fault = bench.builder.options().stop_at_fault}, bench.builder);
    return bench.builder.finish(summary.lines);
  }

  int descriptor_;
  std::unique_ptr<ByteSource> bytes_;
  Document document_;
  Limits limits_;
  std::string start_;
  std::unique_ptr<ChunkSource> source_;
};

std::optional<RdfSyntax> stated_syntax(const Document& document) {
  return document.syntax ? document.syntax : syntax_for_extension(extension_of(document.path));
}

}  // namespace

// The length of a frame of Jelly may look like a byte order mark.
std::unique_ptr<ByteSource> open_bytes(const Document& document, int stop_descriptor) {
  return (stated_syntax(document) == RdfSyntax::jelly ? open_binary : open_text)(document.path, stop_descriptor);
}

std::unique_ptr<ChunkSource> open_document(const Document& document, const Limits& limits, int stop_descriptor) {
  return open_document(document, open_bytes(document, stop_descriptor), limits);
}

std::unique_ptr<ChunkSource> open_document(const Document& document, std::unique_ptr<ByteSource> bytes,
                                           const Limits& limits) {
  const std::optional<RdfSyntax> known = stated_syntax(document);
  if (known) return make_source(std::move(bytes), document, *known, limits);
  if (bytes->progress()) return UnknownSyntax(std::move(bytes), document, limits).known_source();
  return std::make_unique<UnknownSyntax>(std::move(bytes), document, limits);
}

}  // namespace millrace
