// Finds where each document of a file ends, by its brackets, so that they can be read in parallel. The items of an
// array share no context, so each is a piece of its own, and an array may be of any length.
#include <fmt/format.h>

#include <map>

#include "io/jsonld/reader.hpp"

namespace millrace::jsonld {
namespace {

struct Cut {
  enum class Problem : std::uint8_t { none, too_large, no_comma, no_item, unclosed };

  std::size_t end = 0;  // In the block.
  Origin origin;
  Problem problem = Problem::none;
};

Fault fault_of(const Cut& cut, std::string_view text, const Limits& limits) {
  const Place place = place_of(text.substr(0, 1), text, cut.origin.start);
  switch (cut.problem) {
    case Cut::Problem::no_comma: return {place, "this is not JSON: expected ',' or ']' here"};
    case Cut::Problem::no_item: return {place, "this is not JSON: expected an item of the array here"};
    case Cut::Problem::unclosed: return {place, "this is not JSON: the array has no ']' at its end"};
    default:
      return {place, fmt::format("this document has more than {}", describe_bytes(limits.message_bytes)),
              "raise the limit with --max-message, or write one document to a line", true};
  }
}

// Looks for the end of one piece. Broken text ends where a line starts with a bracket that cannot continue it.
class PieceScanner {
 public:
  explicit PieceScanner(bool is_item) : is_item_(is_item) {}

  // `text` starts with the piece, and has grown since the last call. Returns its size, unless it needs more.
  std::optional<std::size_t> scan(std::string_view text, bool is_all) {
    while (scanned_ < text.size()) {
      const char byte = text[scanned_];
      if (byte == '\n' || byte == '\r') {
        if (depth_ == 0) return scanned_;
        is_broken_ = is_broken_ || is_in_string_;
        is_in_string_ = is_escaped_ = false;
        is_at_line_start_ = true;
        ++scanned_;
        continue;
      }
      if (is_item_ && depth_ == 0 && !is_in_string_ && (byte == ',' || byte == ']')) return scanned_;
      if (std::exchange(is_at_line_start_, false)) {
        const bool opens = byte == '{' || byte == '[';
        if (opens && (is_broken_ || (last_ != ',' && last_ != ':' && last_ != '['))) return broken_size();
        second_line_ = ++later_lines_ == 1 && opens ? scanned_ : 0;
      }
      ++scanned_;
      if (ends_with(byte)) return scanned_;
    }
    return is_all ? std::optional(broken_size()) : std::nullopt;
  }

  // The text that has been scanned is given no more.
  void forget() { scanned_ = second_line_ = 0; }
  [[nodiscard]] bool is_unfinished() const { return depth_ > 0; }

 private:
  bool ends_with(char byte) {
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || byte != '"';
      is_escaped_ = !is_escaped_ && byte == '\\';
      return false;
    }
    if (byte != ' ' && byte != '\t') last_ = byte;
    is_in_string_ = byte == '"';
    if (byte == '{' || byte == '[') ++depth_;
    if ((byte != '}' && byte != ']') || depth_ == 0) return false;
    return --depth_ == 0;
  }

  // A line that was cut off after a comma seems to go on in the next one, which is a good document.
  [[nodiscard]] std::size_t broken_size() const { return second_line_ > 0 ? second_line_ : scanned_; }

  bool is_item_;
  std::size_t scanned_ = 0;
  std::size_t second_line_ = 0;  // Where it starts, if it is the last so far and starts with a bracket.
  std::uint64_t later_lines_ = 0;
  std::uint64_t depth_ = 0;
  char last_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_at_line_start_ = false;
  bool is_broken_ = false;
};

class DocumentFile final : public ChunkSource {
 public:
  DocumentFile(std::unique_ptr<ByteSource> bytes, std::string base, BlankScope scope)
      : bytes_(std::move(bytes)), reader_(std::move(base)), scope_(std::move(scope)) {}

  // Workbench::offset is the number of the block.
  Taken take(Workbench& bench, bool may_wait) override {
    std::vector<Cut> cuts;
    bench.text.clear();
    while (bench.text.size() + cuts.size() < block_bytes) {
      if (cut_next(bench, cuts)) continue;
      if (has_ended_ || (!bytes_->ready() && (!may_wait || !cuts.empty()))) break;
      fill();
    }
    if (cuts.empty()) return has_ended_ ? Taken::end : Taken::nothing_yet;
    const std::scoped_lock lock(mutex_);
    bench.offset = ++blocks_;
    cuts_[blocks_] = std::move(cuts);
    return Taken::block;
  }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    std::unique_lock lock(mutex_);
    const auto cuts = cuts_.extract(bench.offset);
    lock.unlock();
    ChunkBuilder& builder = bench.builder;
    builder.set_scope(scope_);
    for (std::size_t begin = 0; const Cut& cut : cuts.mapped()) {
      const std::string_view text = std::string_view(bench.text).substr(begin, cut.end - begin);
      begin = cut.end;
      if (cut.problem != Cut::Problem::none) builder.add_fault(fault_of(cut, text, builder.options().limits), text);
      const bool is_whole = cut.problem == Cut::Problem::none && reader_.read(text, cut.origin, builder);
      if (!is_whole && builder.options().stop_at_fault) break;
    }
    return builder.finish(0);
  }

  [[nodiscard]] std::optional<double> progress() const override { return bytes_->progress(); }
  [[nodiscard]] int descriptor() const override { return bytes_->descriptor(); }

 private:
  enum class Expected : std::uint8_t { document, first_item, item, comma };

  static constexpr std::size_t excerpt_bytes = 1024;

  // Returns false if it needs more text.
  bool cut_next(Workbench& bench, std::vector<Cut>& cuts) {
    const ReadOptions& options = bench.builder.options();
    const auto add = [&](std::string_view text, Cut::Problem problem) {
      const std::uint64_t labels = options.shared_blank_nodes || documents_ == 1 ? 0 : documents_;
      bench.text += text;
      cuts.push_back({bench.text.size(), {++pieces_, labels, position_, expected_ != Expected::document}, problem});
    };
    if (!scanner_) {
      const Cut::Problem problem = find_start();
      if (problem != Cut::Problem::none) add(rest().substr(0, 0), problem);
      if (problem != Cut::Problem::none || !scanner_) return problem != Cut::Problem::none;
    }
    const std::optional<std::size_t> size = scanner_->scan(rest(), has_ended_);
    const bool is_over = size.has_value();
    const std::string_view text = rest().substr(0, size.value_or(std::string_view::npos));
    if (!is_discarding_ && text.size() > options.limits.message_bytes) {
      add(text.substr(0, std::min(excerpt_bytes, text.find_first_of("\r\n"))), Cut::Problem::too_large);
      is_discarding_ = true;
    }
    if (!is_discarding_ && is_over) add(text, Cut::Problem::none);
    if (is_discarding_ || is_over) pass(text.size());
    if (!is_over) {
      if (is_discarding_) scanner_->forget();
      return false;
    }
    if (expected_ != Expected::document) {
      const bool is_left = scanner_->is_unfinished() && (rest().empty() || rest()[0] == '[');
      expected_ = is_left ? Expected::document : scanner_->is_unfinished() ? Expected::item : Expected::comma;
    }
    scanner_.reset();
    is_discarding_ = false;
    return true;
  }

  // Passes white space and an array's punctuation. It makes a scanner where a piece starts.
  Cut::Problem find_start() {
    for (; !rest().empty(); pass(1)) {
      const char byte = rest()[0];
      if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') continue;
      if (expected_ == Expected::document) ++documents_;
      if (expected_ == Expected::document && byte == '[') {
        expected_ = Expected::first_item;
      } else if (expected_ == Expected::document) {
        scanner_.emplace(false);
        return Cut::Problem::none;
      } else if (byte == ']') {
        if (expected_ == Expected::item) return expect(Expected::comma, Cut::Problem::no_item);
        expected_ = Expected::document;
      } else if (byte == ',') {
        if (expected_ != Expected::comma) return expect(Expected::comma, Cut::Problem::no_item);
        expected_ = Expected::item;
      } else if (expected_ == Expected::comma) {
        return expect(byte == '[' ? Expected::document : Expected::item, Cut::Problem::no_comma);
      } else {
        scanner_.emplace(true);
        return Cut::Problem::none;
      }
    }
    if (!has_ended_ || expected_ == Expected::document) return Cut::Problem::none;
    return expect(Expected::document, Cut::Problem::unclosed);
  }

  Cut::Problem expect(Expected next, Cut::Problem problem) {
    expected_ = next;
    return problem;
  }

  [[nodiscard]] std::string_view rest() const { return std::string_view(text_).substr(begin_); }

  void pass(std::size_t size) {
    if (size == 0) return;
    const std::string_view text = rest().substr(0, size);
    position_.pass(text.substr(follows_return_ && text[0] == '\n' ? 1 : 0));
    follows_return_ = text.back() == '\r';
    begin_ += size;
  }

  void fill() {
    text_.erase(0, std::exchange(begin_, 0));
    const std::size_t size = bytes_->read(more_);
    text_.append(more_, 0, size);
    has_ended_ = size == 0;
  }

  std::unique_ptr<ByteSource> bytes_;
  Reader reader_;
  BlankScope scope_;
  std::string more_ = std::string(block_bytes, '\0');
  std::string text_;
  std::size_t begin_ = 0;
  Position position_;  // Of `begin_`.
  bool follows_return_ = false;
  bool has_ended_ = false;
  Expected expected_ = Expected::document;
  std::optional<PieceScanner> scanner_;
  bool is_discarding_ = false;  // The rest of a piece that is too large.
  std::uint64_t documents_ = 0;
  std::uint64_t pieces_ = 0;
  std::uint64_t blocks_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, std::vector<Cut>> cuts_;  // Of the blocks that are taken, and not yet parsed.
};

}  // namespace

std::unique_ptr<ChunkSource> make_source(std::unique_ptr<ByteSource> bytes, std::string base, BlankScope scope) {
  return std::make_unique<DocumentFile>(std::move(bytes), std::move(base), std::move(scope));
}

}  // namespace millrace::jsonld
