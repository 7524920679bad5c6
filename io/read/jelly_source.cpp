#include "io/read/jelly_source.hpp"

#include <fmt/format.h>

#include "io/jelly/decoder.hpp"
#include "io/jelly/row_reader.hpp"

namespace millrace {
namespace {

constexpr std::size_t chunk_statements = 1024;  // About those of a block of N-Quads.

class JellyParser {
 public:
  JellyParser(ByteSource& bytes, std::string name, const Limits& limits)
      : name_(std::move(name)), rows_(bytes, limits.message_bytes), decoder_(limits, text_padding) {}

  // Until the builder has `most` statements, or the source has no more for now. It waits only for the first.
  std::optional<Fault> read(ChunkBuilder& builder, std::size_t most, bool may_wait) {
    try {
      while (builder.statements() < most) {
        const std::optional<std::string_view> row = rows_.next(may_wait && builder.statements() == 0);
        if (!row) break;
        if (decoder_.decode(*row)) add_statement(builder);
        ++row_;
      }
    } catch (const SyntaxError& error) {
      return placed(error);
    } catch (const LimitError& error) {
      return placed(error);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_ended() const { return rows_.has_ended(); }

 private:
  void add_statement(ChunkBuilder& builder) const {
    Statement statement = decoder_.statement();
    statement.line = row_;
    if (builder.options().keep_text) {
      builder.add(statement);
    } else {
      builder.add_padded(statement, {});
    }
  }

  [[nodiscard]] Fault placed(const Error& error) const {
    Fault fault = Fault::from(error);
    fault.place = {name_, row_};
    return fault;
  }

  std::string name_;
  jelly::RowReader rows_;
  jelly::Decoder decoder_;
  std::uint64_t row_ = 1;
};

class JellySource final : public ChunkSource {
 public:
  JellySource(std::unique_ptr<ByteSource> bytes, std::string name, BlankScope scope, const Limits& limits)
      : bytes_(std::move(bytes)), parser_(*bytes_, std::move(name), limits), scope_(std::move(scope)) {}

  // The statements before a fault are handed on first.
  Taken take(Workbench& bench, bool may_wait) override {
    bench.builder.set_scope(scope_);
    if (!fault_) fault_ = parser_.read(bench.builder, chunk_statements, may_wait);
    if (bench.builder.statements() > 0) return Taken::block;
    if (fault_) fault_->raise();
    return parser_.has_ended() ? Taken::end : Taken::nothing_yet;
  }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override { return bench.builder.finish(0); }
  [[nodiscard]] std::optional<double> progress() const override { return bytes_->progress(); }
  [[nodiscard]] int descriptor() const override { return bytes_->descriptor(); }

 private:
  std::unique_ptr<ByteSource> bytes_;
  JellyParser parser_;
  BlankScope scope_;
  std::optional<Fault> fault_;
};

}  // namespace

std::unique_ptr<ChunkSource> make_jelly_source(std::unique_ptr<ByteSource> bytes, std::string name, BlankScope scope,
                                               const Limits& limits) {
  return std::make_unique<JellySource>(std::move(bytes), std::move(name), std::move(scope), limits);
}

void read_jelly_message(std::string_view message, ChunkBuilder& builder) {
  const std::unique_ptr<ByteSource> bytes = text_in_memory(message);
  std::optional<Fault> fault = JellyParser(*bytes, {}, builder.options().limits).read(builder, ~std::size_t{0}, true);
  if (!fault) return;
  builder.discard_message();
  std::string text = "# The message, in hexadecimal: ";
  for (const char byte : builder.options().keep_text ? message : std::string_view())
    fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<unsigned char>(byte));
  builder.add_fault(std::move(*fault), text);
}

}  // namespace millrace
