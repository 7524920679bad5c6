#include "io/records/json_objects.hpp"

#include <algorithm>

namespace millrace::records {
namespace {

constexpr std::string_view json_space = " \t\r\n\x1E";

// `at` is that of the opening quote. Gives that of the closing one, or of the line's or the text's end.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  bool is_escaped = false;
  for (++at; at < text.size() && text[at] != '\n' && (is_escaped || text[at] != '"'); ++at)
    is_escaped = !is_escaped && text[at] == '\\';
  return at;
}

std::size_t without_end_space(std::string_view text) { return text.find_last_not_of(json_space) + 1; }

class ObjectScanner {
 public:
  ObjectScanner(std::string_view text, std::uint64_t indent, std::size_t most_nesting)
      : text_(text), indent_(indent), most_nesting_(most_nesting) {}

  std::optional<std::size_t> run(bool is_all) {
    for (std::size_t at = 0; at < text_.size() && (!is_broken_ || fallback_ == 0); ++at) {
      const char byte = text_[at];
      if (byte == '"') {
        at = end_of_string(text_, at);
        if (at == text_.size() || text_[at] == '"') continue;
        is_broken_ = true;
        start_line(at);
      } else if (byte == '\n') {
        start_line(at);
      } else if (byte == '{' || byte == '[') {
        is_broken_ = ++depth_ > most_nesting_ || is_broken_;
      } else if ((byte == '}' || byte == ']') && depth_ > 0) {
        if (--depth_ == 0) return is_broken_ && fallback_ > 0 ? fallback_ : at + 1;
      }
    }
    if (fallback_ > 0 && (is_broken_ || is_all)) return fallback_;
    return is_all ? std::optional(without_end_space(text_)) : std::nullopt;
  }

 private:
  void start_line(std::size_t line_feed) {
    const std::size_t first = text_.find_first_not_of(" \t\x1E", line_feed + 1);
    if (first == std::string_view::npos || text_[first] != '{' || first - line_feed - 1 > indent_) return;
    const std::size_t size = without_end_space(text_.substr(0, line_feed));
    if (fallback_ == 0) fallback_ = size;
    is_broken_ = is_broken_ || std::ranges::count(std::string_view("[,:"), text_[size - 1]) == 0;
  }

  std::string_view text_;
  std::uint64_t indent_;
  std::size_t most_nesting_;
  std::size_t depth_ = 0;
  std::size_t fallback_ = 0;  // Its size, should it be broken.
  bool is_broken_ = false;
};

}  // namespace

std::optional<bool> starts_as_json(std::string_view text, bool is_all, bool may_lack_header) {
  const std::size_t first = text.find_first_not_of(json_space);
  if (first != std::string_view::npos && text[first] != '{' && text[first] != '[') return false;
  const std::size_t second = first == std::string_view::npos ? first : text.find_first_not_of(json_space, first + 1);
  if (second == std::string_view::npos) return is_all ? std::optional(first != second) : std::nullopt;
  if (text[first] == '[') return text[second] == '{' || text[second] == '[' || text[second] == ']';
  return !may_lack_header || text[second] == '"' || text[second] == '}';
}

std::optional<std::size_t> size_of_object(std::string_view text, std::uint64_t indent, std::size_t most_nesting,
                                          bool is_all) {
  if (text[0] == '{') return ObjectScanner(text, indent, most_nesting).run(is_all);
  const std::size_t end = text.find_first_of("\r\n");
  if (end != std::string_view::npos) return end;
  return is_all ? std::optional(text.size()) : std::nullopt;
}

}  // namespace millrace::records
