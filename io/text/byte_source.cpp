#include "io/text/byte_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text/byte_stage.hpp"
#include "io/text/file_stage.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

class FileText final : public ByteSource {
 public:
  FileText(std::unique_ptr<FileStage> file, bool is_text)
      : file_(file.get()), text_(std::move(file)), is_text_(is_text) {
    if (file_->range()) settle(true);
  }

  std::size_t read(std::span<char> into) override {
    settle(true);
    return text_.read(into);
  }

  bool ready() override { return file_->range() || (settle(false) && text_.gather(1, false)); }

  std::string_view peek(std::size_t most) override {
    settle(true);
    text_.wait_for(1);
    while (text_.held().size() < most && text_.extend(false)) {
    }
    return text_.held().substr(0, most);
  }

  [[nodiscard]] std::optional<FileRange> file_range() const override { return range_; }

  [[nodiscard]] std::optional<double> progress() const override {
    const std::optional<FileRange>& whole = file_->range();
    if (!whole) return std::nullopt;
    return std::min(1.0, static_cast<double>(file_->bytes_pulled()) / static_cast<double>(whole->end - whole->begin));
  }

  [[nodiscard]] int descriptor() const override { return file_->descriptor(); }

 private:
  enum class Step : std::uint8_t { compression, encoding, byte_order_mark, done };

  // Puts in the stages that the first bytes call for. Returns false if it must wait for some, and may not.
  bool settle(bool may_wait) {
    // A download is sometimes compressed a second time on its way. The bound stops an archive that holds itself.
    constexpr int most_layers = 3;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    while (next_ != Step::done && text_.gather(signature_bytes, may_wait)) {
      if (next_ == Step::compression) {
        if (!undo_compression(text_, file_->name()) || ++layers_ == most_layers)
          next_ = is_text_ ? Step::encoding : Step::done;
      } else if (next_ == Step::encoding) {
        if (!undo_wide_encoding(text_, file_->name()) && layers_ == 0) range_ = file_->range();
        next_ = Step::byte_order_mark;
      } else {
        const std::size_t mark = text_.held().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
        text_.consume(mark);
        if (range_) range_->begin += mark;
        next_ = Step::done;
      }
    }
    return next_ == Step::done;
  }

  const FileStage* file_;  // Owned by the stages of `text_`.
  Lookahead text_;
  bool is_text_;
  std::optional<FileRange> range_;
  Step next_ = Step::compression;
  int layers_ = 0;
};

class MemoryText final : public ByteSource {
 public:
  explicit MemoryText(std::string_view text) : rest_(text), size_(text.size()) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t bytes = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(bytes);
    return bytes;
  }

  bool ready() override { return true; }
  std::string_view peek(std::size_t most) override { return rest_.substr(0, most); }
  [[nodiscard]] std::optional<FileRange> file_range() const override { return std::nullopt; }

  [[nodiscard]] std::optional<double> progress() const override {
    return rest_.empty() ? 1.0 : static_cast<double>(size_ - rest_.size()) / static_cast<double>(size_);
  }

 private:
  std::string_view rest_;
  std::size_t size_;
};

}  // namespace

std::unique_ptr<ByteSource> open_text(const std::string& path, int stop_descriptor) {
  return std::make_unique<FileText>(std::make_unique<FileStage>(path, stop_descriptor), true);
}

std::unique_ptr<ByteSource> open_binary(const std::string& path, int stop_descriptor) {
  return std::make_unique<FileText>(std::make_unique<FileStage>(path, stop_descriptor), false);
}

std::unique_ptr<ByteSource> text_in_memory(std::string_view text) { return std::make_unique<MemoryText>(text); }

std::string read_text(const std::string& path, std::size_t most_bytes, std::string_view option) {
  const std::unique_ptr<ByteSource> source = open_text(path);
  std::string text;
  std::string block(Lookahead::usual_pull_bytes, '\0');
  while (const std::size_t bytes = source->read(block)) {
    if (text.size() + bytes > most_bytes) {
      throw LimitError(Place{path}, fmt::format("the file is larger than the limit of {}", describe_bytes(most_bytes)),
                       fmt::format("raise the limit with {}", option));
    }
    text.append(block, 0, bytes);
  }
  return text;
}

}  // namespace millrace
