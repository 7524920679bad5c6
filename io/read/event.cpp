#include "io/read/event.hpp"

#include <fmt/format.h>

namespace millrace {

std::string name_of_message(const std::string& source, std::uint64_t number) {
  return fmt::format("{} message {}", source, number);
}

std::string Event::text() const {
  std::string text;
  for_each_piece([&](const Piece& piece) {
    text.append(piece.chunk->text, piece.section->text_begin, piece.section->text_end - piece.section->text_begin);
  });
  return text;
}

Place Event::place(const std::string& source, const Piece& piece, std::uint64_t line, std::uint64_t column) const {
  return {message == 0 ? source : name_of_message(source, message), piece.lines_before + line, column};
}

}  // namespace millrace
