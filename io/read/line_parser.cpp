#include "io/read/line_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/read/chunk_builder.hpp"
#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view spaces = " \t";
constexpr std::string_view other_syntax_help =
    "if this is Turtle or TriG, say so with --stream-format, or with a file's extension .ttl or .trig";
constexpr std::string_view timestamped_help = "for a stream whose lines end with their time, use --event-end timestamp";

std::string_view without_end_space(std::string_view text) { return text.substr(0, text.find_last_not_of(spaces) + 1); }

}  // namespace

LineParser::Outcome LineParser::parse(std::string_view line, std::uint64_t line_number) {
  line_ = line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line;  // As in joined files.
  next_ = 0;
  statement_ = {.line = line_number};
  skip_space();
  if (at_end()) return Outcome::blank;
  return take_statement() ? Outcome::statement : Outcome::fault;
}

bool LineParser::take_statement() {
  terms_.clear();
  std::array<std::size_t, 4> ends{};
  if (!take_term("a subject", true, false)) return false;
  ends[0] = terms_.size();
  if (!take_term("a predicate", false, false)) return false;
  ends[1] = terms_.size();
  statement_.column = next_ + 1;
  if (!take_term("an object", true, true)) return false;
  ends[2] = terms_.size();
  const bool has_time = at('"');
  if (has_time) {
    if (!allow_time_) {
      expected(allow_graph_ ? "a graph name or \".\"" : "\".\"");
      fault_.help = timestamped_help;
      return false;
    }
    statement_.column = next_ + 1;
    if (!take_term("a timestamp", false, true)) return false;
  } else if (at('<') || at('_')) {
    if (!allow_graph_) {
      return fail(next_, 1, "a statement of N-Triples has three terms",
                  "if this is N-Quads, give the file the extension .nq");
    }
    if (!take_term("a graph name", true, false)) return false;
  }
  ends[3] = terms_.size();
  if (at('.')) {
    ++next_;
  } else if (!has_time) {
    return expected(allow_graph_ && ends[3] == ends[2] ? "a graph name or \".\"" : "\".\"");
  }
  skip_space();
  if (!at_end()) return expected("the end of the line");

  terms_.append(text_padding, ' ');
  const std::string_view terms = terms_;
  statement_.subject = terms.substr(0, ends[0]);
  statement_.predicate = terms.substr(ends[0], ends[1] - ends[0]);
  statement_.object = terms.substr(ends[1], ends[2] - ends[1]);
  statement_.graph = terms.substr(ends[2], ends[3] - ends[2]);
  return true;
}

bool LineParser::take_term(std::string_view role, bool allow_blank, bool allow_literal) {
  const std::size_t start = next_;
  const std::size_t size_before = terms_.size();
  bool taken = false;
  if (at('<')) {
    taken = take_iri(terms_);
  } else if (allow_blank && at('_')) {
    taken = take_blank_node();
  } else if (allow_literal && at('"')) {
    taken = take_literal();
  } else if (allow_literal && at_unquoted_literal()) {
    taken = take_unquoted_literal();
  } else {
    return expected(role);
  }
  if (!taken) return false;
  if (const std::size_t size = terms_.size() - size_before; size > limits_.term_bytes) {
    fail(start, next_ - start,
         fmt::format("this term has {}, and the limit is {}", describe_bytes(size), describe_bytes(limits_.term_bytes)),
         "raise the limit with --max-term");
    fault_.is_limit = true;
    return false;
  }
  skip_space();
  return true;
}

bool LineParser::take_character(char32_t& character, bool in_iri) {
  const std::string_view rest = line_.substr(next_);
  Decoded decoded;
  if (at('\\')) {
    decoded = in_iri ? decode_numeric_escape(rest) : decode_string_escape(rest);
    if (decoded.bytes == 0) {
      const bool numeric = rest.starts_with("\\u") || rest.starts_with("\\U");
      return fail(next_, numeric ? 6 : 2,
                  numeric ? "this escape does not stand for a character" : "this is not a valid escape",
                  numeric ? "write a character beyond U+FFFF as \\UXXXXXXXX, not as two surrogates" : "");
    }
  } else {
    decoded = decode_utf8(rest);
    if (decoded.bytes == 0) return fail(next_, 1, "this is not valid UTF-8", invalid_utf8_help);
  }
  character = decoded.code_point;
  if (in_iri && !is_iri_character(character)) {
    const auto code = static_cast<std::uint32_t>(character);
    const std::string shown =
        code > ' ' ? fmt::format("\"{}\"", static_cast<char>(code)) : fmt::format("U+{:04X}", code);
    return fail(next_, decoded.bytes, fmt::format("an IRI cannot hold {}", code == ' ' ? "a space" : shown),
                fmt::format("write it as %{:02X}, or close the IRI with \">\"", code));
  }
  next_ += decoded.bytes;
  return true;
}

bool LineParser::take_iri(std::string& out) {
  const std::size_t start = next_++;
  out += '<';
  const std::size_t begin = out.size();
  for (char32_t character = 0; !at('>'); append_utf8(out, character)) {
    if (next_ == line_.size()) return fail(start, next_ - start, "this IRI is not closed");
    if (!take_character(character, true)) return false;
  }
  ++next_;
  if (!is_absolute_iri(std::string_view(out).substr(begin))) {
    return fail(start, next_ - start, "this IRI is relative, which N-Quads and N-Triples do not allow",
                other_syntax_help);
  }
  out += '>';
  return true;
}

bool LineParser::take_blank_node() {
  const std::size_t start = next_;
  if (!line_.substr(start).starts_with("_:")) return fail(start, 2, "a blank node starts with \"_:\"");
  next_ += 2;
  for (std::size_t scanned = next_; scanned < line_.size();) {
    const Decoded decoded = decode_utf8(line_.substr(scanned));
    const char32_t character = decoded.code_point;
    const bool allowed = scanned == start + 2 ? is_pn_chars_u(character) || is_ascii_digit(character)
                                              : is_pn_chars(character) || character == '.';
    if (decoded.bytes == 0 || !allowed) break;
    scanned += decoded.bytes;
    if (character != '.') next_ = scanned;
  }
  if (next_ == start + 2) return fail(start, 3, "this blank node has no valid label");
  terms_ += line_.substr(start, next_ - start);
  return true;
}

bool LineParser::take_literal() {
  const std::size_t start = next_++;
  terms_ += '"';
  for (char32_t character = 0; !at('"'); append_escaped(terms_, character)) {
    if (next_ == line_.size())
      return fail(start, next_ - start, "this string is not closed", "write a line break in a string as \\n");
    if (!take_character(character, false)) return false;
  }
  ++next_;
  terms_ += '"';
  skip_space();
  if (at('@')) return take_language();
  if (!line_.substr(next_).starts_with("^^")) return true;
  next_ += 2;
  skip_space();
  if (!at('<')) return expected("the IRI of a datatype");
  datatype_.clear();
  if (!take_iri(datatype_)) return false;
  append_datatype(terms_, without_brackets(datatype_));
  return true;
}

// YABench writes `92^^http://www.w3.org/2001/XMLSchema#float "1000"`. It is taken only before such a timestamp.
bool LineParser::at_unquoted_literal() const {
  const std::size_t end = line_.find_first_of(spaces, next_);
  const std::size_t after = line_.find_first_not_of(spaces, end);
  return after != std::string_view::npos && line_[after] == '"' && line_.find("^^", next_) < end;
}

bool LineParser::take_unquoted_literal() {
  const std::string_view word = line_.substr(next_, line_.find_first_of(spaces, next_) - next_);
  if (!allow_time_) return fail(next_, word.size(), "this literal has no quotes", timestamped_help);
  if (const std::size_t bad = find_invalid_utf8(word); bad != std::string_view::npos)
    return fail(next_ + bad, 1, "this is not valid UTF-8", invalid_utf8_help);
  const std::size_t mark = word.rfind("^^");
  std::string_view datatype = word.substr(mark + 2);
  if (datatype.starts_with('<') && datatype.ends_with('>')) datatype = without_brackets(datatype);
  if (!is_absolute_iri(datatype) ||
      !std::ranges::all_of(datatype, [](unsigned char byte) { return is_iri_character(byte); }))
    return fail(next_ + mark + 2, word.size() - mark - 2, "this is not the IRI of a datatype");
  append_literal(terms_, word.substr(0, mark), datatype);
  next_ += word.size();
  return true;
}

bool LineParser::take_language() {
  const std::size_t start = next_;
  for (bool first = true; first || at('-'); first = false) {
    const std::size_t part = ++next_;
    while (next_ < line_.size() && (is_ascii_letter(line_[next_]) || (!first && is_ascii_digit(line_[next_])))) ++next_;
    if (next_ == part) return fail(start, next_ - start + 1, "this is not a valid language tag");
  }
  append_language(terms_, line_.substr(start + 1, next_ - start - 1));
  return true;
}

void LineParser::skip_space() { next_ = std::min(line_.size(), line_.find_first_not_of(spaces, next_)); }

bool LineParser::fail(std::size_t at, std::size_t bytes, std::string message, std::string_view help) {
  fault_ = {place_in_line({}, statement_.line, line_, at, bytes), std::move(message), std::string(help)};
  return false;
}

bool LineParser::expected(std::string_view what) {
  if (at_end()) return fail(next_, 1, fmt::format("expected {}, but the line ends", what));
  if (const Decoded first = decode_utf8(line_.substr(next_));
      first.code_point >= 0x80 && !is_pn_chars_base(first.code_point)) {
    return fail(next_, first.bytes,
                fmt::format("expected {}, but found U+{:04X}", what, static_cast<std::uint32_t>(first.code_point)),
                "terms are parted by plain spaces or tabs, and strings have straight quotes");
  }
  std::string_view found = line_.substr(next_, 40);
  found = found.substr(0, found.find_first_of(spaces));
  const bool like_turtle = found.find_first_of("{};,[") == 0 || found == "a" || found.starts_with("@prefix") ||
                           found == "PREFIX" ||
                           (is_ascii_letter(found[0]) && found.find(':') != std::string_view::npos);
  return fail(next_, found.size(), fmt::format("expected {}, but found \"{}\"", what, found),
              like_turtle ? other_syntax_help : "");
}

LineParser::Ends LineParser::salvage(std::string_view line) {
  const auto name_in = [&](std::string_view word) {
    line_ = word;
    next_ = 0;
    terms_.clear();
    return take_term("", true, false) && next_ == word.size() ? terms_ : std::string();
  };
  line = without_end_space(line.substr(std::min(line.size(), line.find_first_not_of(spaces))));
  const bool finished = line.ends_with('.');
  if (finished) line = without_end_space(line.substr(0, line.size() - 1));
  const std::string_view last_word = line.substr(line.find_last_of(spaces) + 1);

  Ends ends{name_in(line.substr(0, line.find_first_of(spaces))), name_in(last_word)};
  const bool like_statement = line.starts_with('<') || line.starts_with("_:");
  ends.lost_its_name = like_statement && (!finished || ends.last.empty());
  return ends;
}

}  // namespace millrace
