#include "io/read/document_source.hpp"

#include <algorithm>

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

 private:
  std::string start_;
  std::size_t given_ = 0;
  std::unique_ptr<ByteSource> rest_;
};

// Waiting delays no result: there is no event before the first graph, and that decides.
RdfSyntax examine(std::unique_ptr<ByteSource>& bytes, const std::string& name) {
  std::string start;
  std::string more(block_bytes / 4, '\0');
  std::optional<RdfSyntax> syntax;
  for (bool ended = false; !syntax && !ended && start.size() < most_examined;) {
    const std::size_t size = bytes->read(more);
    ended = size == 0;
    start.append(more, 0, size);
    syntax = recognise_syntax(ended ? start + '\n' : start, name);
  }
  bytes = std::make_unique<Replay>(std::move(start), std::move(bytes));
  return syntax.value_or(RdfSyntax::nquads);
}

}  // namespace

std::unique_ptr<ChunkSource> open_document(const Document& document, const Limits& limits, int stop_descriptor) {
  std::unique_ptr<ByteSource> bytes = open_text(document.path, stop_descriptor);
  const std::optional<RdfSyntax> known =
      document.syntax ? document.syntax : syntax_for_extension(extension_of(document.path));
  const RdfSyntax syntax = known ? *known : examine(bytes, document.name());
  if (syntax == RdfSyntax::nquads || syntax == RdfSyntax::ntriples) {
    return make_line_source(std::move(bytes), document.name(), syntax == RdfSyntax::nquads, document.scope);
  }
  std::string base = file_iri(document.path == "-" ? "stdin" : document.path);
  if (syntax == RdfSyntax::rdfxml)
    return make_rdfxml_source(std::move(bytes), document.name(), std::move(base), document.scope);
  return make_turtle_source(std::move(bytes), document.name(), std::move(base),
                            syntax == RdfSyntax::trig ? TurtleSyntax::trig : TurtleSyntax::turtle, document.scope,
                            limits);
}

}  // namespace millrace
