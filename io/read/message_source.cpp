#include "io/read/message_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/dscep/messages.hpp"
#include "io/jelly/row_reader.hpp"
#include "io/jsonld/reader.hpp"
#include "io/read/block_reader.hpp"
#include "io/read/jelly_source.hpp"
#include "io/read/turtle_source.hpp"
#include "io/state/archive.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

constexpr std::size_t least_message_bytes = 32;  // What one counts for in a block.
constexpr std::size_t refused_excerpt_bytes = 1024;

// An event of bare triples may be cut into messages anywhere, so those that name no scope have one together.
constexpr std::string_view scope_of_bare_triples = "\n";

// Letters and digits that only this id gives.
std::string encode_scope(std::string_view id) {
  std::string name = "n";
  for (const char byte : id) {
    if (byte != 'X' && (is_ascii_letter(byte) || is_ascii_digit(byte))) {
      name += byte;
    } else {
      name += fmt::format("X{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return name;
}

// JSON has no comments.
std::string_view after_scope(std::string_view text) {
  return scope_of_message(text).empty() ? text : text.substr(text.find('\n') + 1);
}

void refuse_if_encoded(std::string_view text) {
  const bool packed = text.starts_with("\x1F\x8B") || text.starts_with("\x28\xB5\x2F\xFD");
  if (!packed && !text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return;
  throw SyntaxError(Place{.line = 1}, packed ? "this message is compressed" : "this message is UTF-16 or UTF-32",
                    "send plain UTF-8");
}

class MessageSource final : public ChunkSource {
 public:
  MessageSource(std::shared_ptr<Receiver> receiver, MessageOptions options)
      : receiver_(std::move(receiver)), options_(std::move(options)) {}

  Taken take(Workbench& bench, bool may_wait) override {
    bench.text.clear();
    bench.messages.clear();
    bench.notice.reset();
    const std::size_t most = bench.block_size(block_bytes);
    while (!ended() && std::max(bench.text.size(), bench.messages.size() * least_message_bytes) < most) {
      const std::optional<Message> message = receiver_->receive(may_wait && bench.messages.empty());
      if (!message) break;
      if (message->is_notice) {
        bench.notice = {message->partition, message->watermark};
        return Taken::block;
      }
      ++received_;
      if (is_end_message(message->text)) {
        ++finished_producers_;
      } else if (message->size > 0) {
        add(*message, bench);
      }
    }
    if (!bench.messages.empty()) return Taken::block;
    return ended() ? Taken::end : Taken::nothing_yet;
  }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    std::shared_ptr<Chunk> chunk = parse_messages(bench);
    for (std::size_t number = 0; number < chunk->messages.size(); ++number)
      chunk->messages[number].partition = bench.messages[number].partition;
    chunk->notice = bench.notice;
    return chunk;
  }

  [[nodiscard]] int descriptor() const override { return receiver_->descriptor(); }
  void transfer(Archive& archive) override { archive(received_, finished_producers_, main_scope_); }

 private:
  std::shared_ptr<Chunk> parse_messages(Workbench& bench) const {
    bench.text.append(text_padding, ' ');
    if (bench.device == nullptr || bench.messages.empty() || !may_be_nquads(bench)) return read_on_host(bench);
    std::vector<DeviceReading::Document> documents;
    documents.reserve(bench.messages.size());
    for (const Workbench::Message& message : bench.messages)
      documents.push_back({message.end, &message.scope, message.number});
    return bench.device->read(bench.thread, {{bench.text.data(), documents.back().end}, documents},
                              [&] { return read_on_host(bench); });
  }

  [[nodiscard]] bool ended() const { return options_.producers > 0 && finished_producers_ >= options_.producers; }

  [[nodiscard]] bool is_jelly(std::string_view text) const {
    return options_.syntax ? options_.syntax == RdfSyntax::jelly : jelly::starts_as_jelly(text);
  }

  [[nodiscard]] bool is_dscep(std::string_view text) const {
    return options_.syntax ? options_.syntax == RdfSyntax::dscep : dscep::starts_as_message(text) && !is_jsonld(text);
  }

  [[nodiscard]] bool is_jsonld(std::string_view text) const {
    return options_.syntax ? options_.syntax == RdfSyntax::jsonld
                           : !is_jelly(text) && jsonld::starts_as_document(after_scope(text));
  }

  [[nodiscard]] bool may_be_nquads(const Workbench& bench) const {
    if (options_.read) return false;
    if (options_.syntax && options_.syntax != RdfSyntax::nquads && options_.syntax != RdfSyntax::ntriples) return false;
    std::size_t begin = 0;
    return std::ranges::none_of(bench.messages, [&](const Workbench::Message& message) {
      const std::size_t own = std::exchange(begin, message.end);
      const std::string_view text = std::string_view(bench.text).substr(own, message.end - own);
      return message.refused_bytes > 0 || is_jelly(text) || is_dscep(text) || is_jsonld(text);
    });
  }

  std::shared_ptr<Chunk> read_on_host(Workbench& bench) const {
    std::size_t begin = 0;
    for (const Workbench::Message& message : bench.messages) {
      const std::string_view text = std::string_view(bench.text).substr(begin, message.end - begin);
      begin = message.end;
      bench.builder.set_scope(message.scope);
      if (message.refused_bytes > 0) {
        refuse(message.refused_bytes, text, bench.builder);
      } else if (options_.read) {
        options_.read(text, bench);
      } else if (is_dscep(text)) {
        dscep::read_message(text, {message.number}, bench.builder);
      } else if (is_jelly(text)) {
        read_jelly_message(text, bench.builder);
      } else if (is_jsonld(text)) {
        const std::string_view json = after_scope(text);
        jsonld_.read(json, {.number = message.number, .start = {json.size() < text.size() ? 2U : 1U}}, bench.builder);
      } else {
        read(text, bench.builder);
      }
      bench.builder.end_message(message.number);
    }
    return bench.builder.finish(0);
  }

  void add(const Message& message, Workbench& bench) {
    const ReadOptions& options = bench.builder.options();
    const bool refused = message.size > options.limits.message_bytes;
    bench.text += refused ? message.text.substr(0, refused_excerpt_bytes) : message.text;
    if (!bench.text.ends_with('\n') && !is_jelly(message.text)) bench.text += '\n';
    bench.messages.push_back({bench.text.size(), received_, scope_for(message.text, options),
                              refused ? message.size : 0, message.partition, std::string(message.topic)});
  }

  // The first named scope is the main one, so that the labels in a replayed file stay as they are.
  BlankScope scope_for(std::string_view text, const ReadOptions& reading) {
    BlankScope scope{options_.scope, fmt::format("{}m{}", options_.scope, received_)};
    if (options_.shared_blank_nodes || is_dscep(text)) return scope;  // DSCEP spreads a node's triples over messages.
    std::string_view id = scope_of_message(text);
    if (id.empty() && reading.has_bare_triples()) id = scope_of_bare_triples;
    if (main_scope_.empty()) main_scope_ = id;
    if (id.empty() || id != main_scope_) scope.name = id.empty() ? scope.document : options_.scope + encode_scope(id);
    return scope;
  }

  static void refuse(std::uint64_t size, std::string_view start, ChunkBuilder& builder) {
    const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
    builder.add_fault({.place = place_in_line({}, 1, first_line, 0),
                       .message = fmt::format("this message has {}, and the limit is {}", describe_bytes(size),
                                              describe_bytes(builder.options().limits.message_bytes)),
                       .help = "raise the limit with --max-message",
                       .is_limit = true},
                      fmt::format("# It starts: {}", printable(first_line)));
  }

  void read(std::string_view text, ChunkBuilder& builder) const {
    const RdfSyntax syntax = options_.syntax.value_or(RdfSyntax::nquads);
    if (syntax == RdfSyntax::trig || syntax == RdfSyntax::turtle) {
      read_trig(text, builder);
      return;
    }
    const bool stop = builder.options().stop_at_fault;
    if (!read_block(text, {.stop_at_fault = stop || !options_.syntax}, builder).faulty || options_.syntax) return;

    // It is TriG, or it is broken; then its looks decide which parser says how.
    builder.discard_message();
    try {
      refuse_if_encoded(text);
      const std::optional<RdfSyntax> looks = recognise_syntax(text);
      if (looks == RdfSyntax::nquads || (read_trig(text, builder) && looks != RdfSyntax::trig)) {
        builder.discard_message();
        read_block(text, {.stop_at_fault = stop}, builder);
      }
    } catch (const SyntaxError& error) {
      builder.add_fault(Fault::from(error), text);
    }
  }

  // Returns whether it had a fault.
  static bool read_trig(std::string_view text, ChunkBuilder& builder) {
    const std::unique_ptr<ByteSource> bytes = text_in_memory(text);
    TurtleParser parser(*bytes, {}, {}, builder.options().limits, TurtleSyntax::trig);
    bool faulty = false;
    while (step_into(parser, builder, true, faulty) != TurtleParser::Step::end) {
    }
    return faulty;
  }

  std::shared_ptr<Receiver> receiver_;
  MessageOptions options_;
  jsonld::Reader jsonld_;
  std::uint64_t received_ = 0;
  std::uint64_t finished_producers_ = 0;
  std::string main_scope_;
};

}  // namespace

std::unique_ptr<ChunkSource> make_message_source(std::shared_ptr<Receiver> receiver, const MessageOptions& options) {
  return std::make_unique<MessageSource>(std::move(receiver), options);
}

}  // namespace millrace
