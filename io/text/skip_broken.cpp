#include "io/text/skip_broken.hpp"

namespace millrace {
namespace {

// How far along a line to look for a closing quote or an opening brace.
constexpr std::size_t reach_bytes = 4096;

bool ends_line(int byte) { return byte == '\n' || byte == '\r' || byte == TextCursor::end_of_text; }
bool is_blank(int byte) { return byte == ' ' || byte == '\t'; }

class Skipper {
 public:
  Skipper(TextCursor& cursor, std::size_t most_bytes) : cursor_(&cursor), most_bytes_(most_bytes) {}

  std::string run(bool in_graph) && {
    if (in_graph && line_opens_graph()) return {};
    for (int byte = cursor_->peek(); byte != TextCursor::end_of_text; byte = cursor_->peek()) {
      if (byte == '"' || byte == '\'' || byte == '<') {
        take_quoted(byte);
      } else if (byte == '#') {
        while (!ends_line(cursor_->peek())) take();
      } else {
        take_with_escape();
        in_graph = in_graph || byte == '{';
        if (byte == '}' || (byte == '.' && !in_graph && at_space())) break;
        if (ends_line(byte) && line_opens_graph()) break;
      }
    }
    return std::move(text_);
  }

 private:
  void take() {
    const int byte = cursor_->peek();
    if (byte == TextCursor::end_of_text) return;
    if (text_.size() < most_bytes_) text_ += static_cast<char>(byte);
    cursor_->skip_any_byte();
    cursor_->release();
  }

  void take_with_escape() {
    const bool escapes = cursor_->peek() == '\\';
    take();
    if (escapes && !ends_line(cursor_->peek())) take();
  }

  bool at_space() { return is_blank(cursor_->peek()) || ends_line(cursor_->peek()) || cursor_->peek() == '#'; }

  bool at_three(int quote) {
    return cursor_->peek() == quote && cursor_->peek(1) == quote && cursor_->peek(2) == quote;
  }

  void take_three() {
    for (int i = 0; i < 3; ++i) take();
  }

  void take_quoted(int opening) {
    if (opening != '<' && at_three(opening)) {
      take_three();
      while (cursor_->peek() != TextCursor::end_of_text && !at_three(opening)) take_with_escape();
      take_three();
      return;
    }
    const int closing = opening == '<' ? '>' : opening;
    take();
    if (never_closes(closing)) return;  // The rest of its line may hold the end that is sought.
    while (cursor_->peek() != closing && !ends_line(cursor_->peek())) take_with_escape();
    if (cursor_->peek() == closing) take();
  }

  bool never_closes(int closing) {
    for (std::size_t ahead = 0; ahead < reach_bytes; ++ahead) {
      const int byte = cursor_->peek(ahead);
      if (byte == closing) return false;
      if (ends_line(byte)) return true;
      if (byte == '\\' && !ends_line(cursor_->peek(ahead + 1))) ++ahead;
    }
    return false;
  }

  // Whether the line starts with a name, and perhaps GRAPH before that, followed by `{`.
  bool line_opens_graph() {
    int words = 0;
    bool is_in_word = false;
    bool is_in_iri = false;
    for (std::size_t ahead = 0; ahead < reach_bytes && words <= 2; ++ahead) {
      const int byte = cursor_->peek(ahead);
      if (byte == '{') return words > 0 && !is_in_iri;
      if (ends_line(byte) || byte == '"' || byte == '}' || (!is_in_iri && (byte == '#' || byte == '\''))) return false;
      if (!is_in_word && !is_blank(byte)) ++words;
      is_in_word = !is_blank(byte);
      is_in_iri = byte == '<' || (is_in_iri && byte != '>');
    }
    return false;
  }

  TextCursor* cursor_;
  std::size_t most_bytes_;
  std::string text_;
};

}  // namespace

std::string skip_broken(TextCursor& cursor, bool in_graph, std::size_t most_bytes) {
  return Skipper(cursor, most_bytes).run(in_graph);
}

}  // namespace millrace
