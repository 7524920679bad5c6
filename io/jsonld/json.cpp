#include "io/jsonld/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "io/read/event.hpp"
#include "io/text/lexer.hpp"
#include "io/text/unicode.hpp"

namespace millrace::jsonld {
namespace {

// The parser tells no positions, so it reads through this, which notes how far it has come.
struct TellingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** reached;

  reference operator*() const { return *at; }
  TellingIterator& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const TellingIterator& other) const { return at == other.at; }
};

// Has the members that nlohmann's SAX parser calls.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, const Limits& limits, Position start, std::size_t outer_levels,
              std::vector<Json>& values, std::deque<std::string>& unescaped)
      : text_(text),
        limits_(limits),
        outer_levels_(outer_levels),
        values_(values),
        unescaped_(unescaped),
        position_(start) {}

  void build() {
    const char* const end = text_.data() + text_.size();
    nlohmann::json::sax_parse(TellingIterator{reached_, &reached_}, TellingIterator{end, &reached_}, this);
    if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos)  // The parser takes it for the end.
      throw Flaw(text_.substr(zero, 1), "this is not JSON: it has a zero byte");
  }

  bool null() { return add(Json::Kind::null, token()); }
  bool boolean(bool /*value*/) { return add(Json::Kind::boolean, token()); }
  bool number_integer(std::int64_t /*value*/) { return add_number(); }
  bool number_unsigned(std::uint64_t /*value*/) { return add_number(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return add_number(); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }

  bool string(std::string& value) {
    add(Json::Kind::string, token());
    values_.back().text = kept(value, values_.back().source);
    return true;
  }

  bool key(std::string& value) {
    key_ = kept(value, token());
    return true;
  }

  bool start_object(std::size_t /*size*/) { return open(Json::Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::Kind::array); }

  bool end_array() {
    close();
    return true;
  }

  bool end_object() {
    members_.clear();
    for (const Json& member : close()) members_.push_back(&member);
    std::ranges::sort(members_, {},
                      [](const Json* member) { return std::tuple(member->key.size(), member->key, member); });
    const auto twice = std::ranges::adjacent_find(members_, {}, &Json::key);
    if (twice == members_.end()) return true;
    throw Flaw(twice[1]->source, fmt::format("this object has the key \"{}\" twice", shortened(twice[1]->key)),
               "give it once, with an array of its values");
  }

  bool parse_error(std::size_t read, const std::string& /*token*/, const nlohmann::json::exception& error) const {
    const std::size_t at = std::min(text_.size(), std::max<std::size_t>(read, 1) - 1);
    if (const std::size_t invalid = find_invalid_utf8(text_); invalid <= at)
      throw Flaw(text_.substr(invalid, 1), "this is not UTF-8", std::string(invalid_utf8_help));
    const std::string_view said = error.what();
    if (said.find("parse_error") == std::string_view::npos) throw Flaw(text_.substr(at, 1), "this number is too large");
    const std::size_t dash = said.find(" - ");
    const std::string_view cause = said.substr(dash == std::string_view::npos ? 0 : dash + 3);
    throw Flaw(text_.substr(at, 1), fmt::format("this is not JSON: {}", cause.substr(0, cause.find("; last read"))));
  }

 private:
  std::string_view token() {
    const char* begin = token_end_;
    while (*begin <= ' ' || *begin == ',' || *begin == ':') ++begin;
    token_end_ = reached_;
    return {begin, token_end_};
  }

  bool add_number() {
    std::string_view source = token();
    if (!is_ascii_digit(source.back())) {  // The parser has looked at what follows.
      source.remove_suffix(1);
      --token_end_;
    }
    return add(Json::Kind::number, source);
  }

  bool add(Json::Kind kind, std::string_view source) {
    if (values_.size() > std::max<std::size_t>(limits_.message_bytes / 4, 1U << 16U)) {
      throw Flaw(source, LimitError(fmt::format("this document has more than {} values", values_.size() - 1),
                                    "raise the limit with --max-message"));
    }
    const char* const begin = &source.front();
    position_.pass({std::exchange(passed_, begin), begin});
    values_.push_back({source, source, std::exchange(key_, {}), position_, 1, kind});
    return true;
  }

  bool open(Json::Kind kind) {
    open_.push_back(values_.size());
    add(kind, token());
    if (open_.size() + outer_levels_ <= limits_.nesting) return true;
    throw Flaw(values_.back().source, nested_too_deeply({}, limits_.nesting));
  }

  const Json& close() {
    Json& value = values_[open_.back()];
    token_end_ = reached_;
    value.text = value.source = {&value.source.front(), reached_};
    value.extent = static_cast<std::uint32_t>(values_.size() - open_.back());
    open_.pop_back();
    return value;
  }

  // An escape is longer than what it stands for.
  std::string_view kept(const std::string& value, std::string_view source) {
    if (value.size() > limits_.term_bytes) throw Flaw(source, term_too_long({}, limits_.term_bytes));
    return value.size() + 2 == source.size() ? source.substr(1, value.size()) : unescaped_.emplace_back(value);
  }

  std::string_view text_;
  const Limits& limits_;
  std::size_t outer_levels_;
  std::vector<Json>& values_;
  std::deque<std::string>& unescaped_;
  Position position_;  // Of `passed_`.
  const char* passed_ = text_.data();
  const char* token_end_ = text_.data();
  const char* reached_ = text_.data();
  std::string_view key_;
  std::vector<std::size_t> open_;
  std::vector<const Json*> members_;
};

}  // namespace

void Position::pass(std::string_view text) {
  for (char last = 0; const char byte : text) {
    if (byte == '\n' || byte == '\r') {
      line += byte == '\n' && last == '\r' ? 0 : 1;
      column = 1;
    } else if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80U) {
      ++column;
    }
    last = byte;
  }
}

bool lies_in(std::string_view text, std::string_view part) {
  const std::less_equal<> is_before;
  return is_before(text.data(), part.data()) && is_before(part.data() + part.size(), text.data() + text.size());
}

Place place_of(std::string_view part, std::string_view text, Position start) {
  const auto at = static_cast<std::size_t>(part.data() - text.data());
  const std::size_t begin = text.substr(0, at).find_last_of("\r\n") + 1;
  start.pass(text.substr(0, at));
  Place place = place_in_line({}, start.line, text.substr(begin, text.find_first_of("\r\n", at) - begin), at - begin,
                              part.size());
  place.column = start.column;
  return place;
}

const Json* Json::find(std::string_view name) const {
  for (const Json& member : *this) {
    if (member.key == name) return &member;
  }
  return nullptr;
}

std::string_view Json::as_string() const {
  require(is_string(), "a string");
  return text;
}

bool Json::as_boolean() const {
  require(kind == Kind::boolean, "true or false");
  return text == "true";
}

void Json::require(bool holds, std::string_view expected) const {
  if (holds) return;
  throw Flaw(source, key.empty() ? fmt::format("this must be {}", expected)
                                 : fmt::format("the value of \"{}\" must be {}", shortened(key), expected));
}

const Json& JsonTree::parse(std::string_view text, const Limits& limits, Position start, std::size_t outer_levels) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.starts_with("\xEF\xBB\xBF")) throw Flaw(text.substr(0, 3), "this is a second byte order mark");
  values_.clear();
  unescaped_.clear();
  TreeBuilder(text, limits, start, outer_levels, values_, unescaped_).build();
  return values_.front();
}

}  // namespace millrace::jsonld
