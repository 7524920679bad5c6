#include "io/text/text_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace millrace {
namespace {

// Reads start small, because most documents are one short message.
constexpr std::size_t first_read_bytes = std::size_t{4} << 10U;
constexpr std::size_t largest_read_bytes = std::size_t{64} << 10U;

// Kept before the released position, for excerpts and to recognise the second half of CRLF.
constexpr std::size_t context_bytes = 256;

}  // namespace

TextCursor::TextCursor(ByteSource& source, std::string source_name, std::size_t most_held_bytes)
    : source_(&source),
      source_name_(std::move(source_name)),
      most_held_bytes_(most_held_bytes),
      buffer_(1),
      read_bytes_(first_read_bytes) {}

void TextCursor::skip_any_byte() {
  const char byte = buffer_[at_.offset];
  if (byte == '\n' || byte == '\r') {
    const bool completes_crlf = byte == '\n' && at_.offset > 0 && buffer_[at_.offset - 1] == '\r';
    if (!completes_crlf) ++at_.line;
    at_.column = 1;
  } else if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80U) {
    ++at_.column;
  }
  ++at_.offset;
}

bool TextCursor::fill(std::size_t ahead) {
  while (at_.offset + ahead >= end_) {
    if (ended_) return false;
    if (at_.offset - released_.offset > most_held_bytes_) throw statement_too_long(place(released_), most_held_bytes_);
    if (!may_wait_ && !source_->ready()) throw WouldWait();
    if (buffer_.size() <= end_ + read_bytes_) buffer_.resize(end_ + read_bytes_ + 1);
    const std::size_t bytes = source_->read({buffer_.data() + end_, read_bytes_});
    end_ += bytes;
    buffer_[end_] = '\0';
    ended_ = bytes == 0;
    if (bytes == read_bytes_) read_bytes_ = std::min(2 * read_bytes_, largest_read_bytes);
  }
  return true;
}

void TextCursor::compact() {
  const std::size_t dropped = at_.offset - context_bytes;
  std::memmove(buffer_.data(), buffer_.data() + dropped, end_ + 1 - dropped);
  at_.offset -= dropped;
  end_ -= dropped;
}

Place TextCursor::place(const TextPosition& position, std::size_t bytes) const {
  // Only the text near the spot is searched, so that many errors on one long line stay cheap.
  const std::size_t from = position.offset - std::min(position.offset, context_bytes);
  std::string_view before = slice(from, position.offset);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  const std::string_view after = slice(position.offset, std::min(end_, position.offset + context_bytes));
  const std::string_view line(before.data(), before.size() + std::min(after.find_first_of("\r\n"), after.size()));
  Place place = place_in_line(source_name_, position.line, line, before.size(), bytes);
  place.column = position.column;
  return place;
}

LimitError statement_too_long(Place place, std::size_t most_bytes) {
  return {std::move(place), fmt::format("this statement is larger than the limit of {}", describe_bytes(most_bytes)),
          "raise the limit with --max-message"};
}

}  // namespace millrace
