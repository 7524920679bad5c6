// A position in a stream of text that knows its line and column, and can go back as far as the last release().
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/byte_source.hpp"
#include "kernels/error.hpp"

namespace millrace {

// Thrown where more text is needed, the source is not ready, and the cursor may not wait.
struct WouldWait : std::exception {};

// Good until the next release(). Before the first, `offset` counts from the start of the text.
struct TextPosition {
  std::size_t offset = 0;
  std::uint64_t line = 1;
  std::uint64_t column = 1;
};

class TextCursor {
 public:
  static constexpr int end_of_text = -1;

  // Holding more than `most_held_bytes` since the last release() is a LimitError.
  TextCursor(ByteSource& source, std::string source_name, std::size_t most_held_bytes);

  // A byte from 0 to 255, or end_of_text. Reads only if that byte is not held yet, which moves all held text.
  int peek(std::size_t ahead = 0) {
    if (at_.offset + ahead >= end_ && !fill(ahead)) return end_of_text;
    return static_cast<unsigned char>(buffer_[at_.offset + ahead]);
  }

  // What is held from here on. A NUL follows it, so a loop that stops at NUL needs no other bound.
  [[nodiscard]] std::string_view held() const { return slice(at_.offset, end_); }
  [[nodiscard]] std::string_view slice(std::size_t begin, std::size_t end) const {
    return {buffer_.data() + begin, end - begin};
  }

  // These move over bytes that are held.
  void skip_ascii(std::size_t bytes = 1) { skip(bytes, bytes); }  // With no line end among them.
  void skip(std::size_t bytes, std::size_t columns) {
    at_.offset += bytes;
    at_.column += columns;
  }
  void skip_any_byte();

  [[nodiscard]] const TextPosition& position() const { return at_; }
  [[nodiscard]] std::size_t offset() const { return at_.offset; }
  void rewind(const TextPosition& position) { at_ = position; }

  // Gives up the text before this position.
  void release() {
    if (at_.offset >= compaction_bytes) compact();
    released_ = at_;
  }
  [[nodiscard]] const TextPosition& released() const { return released_; }

  void allow_waiting(bool may_wait) { may_wait_ = may_wait; }

  // The excerpt shows what is held; nothing is read for it.
  [[nodiscard]] Place place(const TextPosition& position, std::size_t bytes = 1) const;

 private:
  static constexpr std::size_t compaction_bytes = std::size_t{128} << 10U;

  bool fill(std::size_t ahead);
  void compact();

  ByteSource* source_;
  std::string source_name_;
  std::size_t most_held_bytes_;
  std::vector<char> buffer_;
  std::size_t end_ = 0;
  std::size_t read_bytes_;
  TextPosition at_;
  TextPosition released_;
  bool may_wait_ = true;
  bool ended_ = false;
};

// The error for a statement of more than `most_bytes`.
LimitError statement_too_long(Place place, std::size_t most_bytes);

}  // namespace millrace
