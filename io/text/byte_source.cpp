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
  explicit FileText(std::unique_ptr<FileStage> file) : file_(file.get()), text_(std::move(file)) {
    // A download is sometimes compressed a second time on its way. The bound stops an archive that holds itself.
    constexpr int most_layers = 3;
    int layers = 0;
    while (layers < most_layers && undo_compression(text_, file_->name())) ++layers;
    const bool wide = undo_wide_encoding(text_, file_->name());
    if (layers == 0 && !wide) range_ = file_->range();

    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text_.wait_for(byte_order_mark.size()).starts_with(byte_order_mark)) {
      text_.consume(byte_order_mark.size());
      if (range_) range_->begin += byte_order_mark.size();
    }
  }

  std::size_t read(std::span<char> into) override { return text_.read(into); }

  bool ready() override { return file_->range() || !text_.held().empty() || text_.extend(false) || text_.ended(); }

  std::string_view peek(std::size_t most) override {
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

 private:
  const FileStage* file_;  // Owned by the stages of `text_`.
  Lookahead text_;
  std::optional<FileRange> range_;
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
  return std::make_unique<FileText>(std::make_unique<FileStage>(path, stop_descriptor));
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
