#include "io/read/syntax.hpp"

#include <algorithm>

#include "io/dscep/messages.hpp"
#include "io/jelly/row_reader.hpp"
#include "io/jsonld/reader.hpp"
#include "io/read/line_parser.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

constexpr std::string_view white_space = " \t\r\n";

std::string_view without_start_space(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(white_space)));
}

bool starts_with_word(std::string_view line, std::string_view word) {
  return equal_ignoring_ascii_case(line.substr(0, word.size()), word) && line.size() > word.size() &&
         !is_ascii_letter(line[word.size()]);
}

// Whether a line that is not N-Quads has punctuation or a keyword of Turtle or TriG, outside IRIs and strings.
bool looks_like_trig(std::string_view line) {
  line = without_start_space(line);
  for (const std::string_view word : {"@prefix", "@base", "prefix", "base", "graph"}) {
    if (starts_with_word(line, word)) return true;
  }
  for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
    if (std::string_view("{};,[").find(line[at]) != std::string_view::npos || line.substr(at, 3) == " a ") return true;
    if (line[at] != '<' && line[at] != '"') continue;
    const char closer = line[at] == '<' ? '>' : '"';
    for (++at; at < line.size() && line[at] != closer; ++at) at += line[at] == '\\' ? 1 : 0;
  }
  return false;
}

}  // namespace

std::string extension_of(std::string_view path) {
  std::string name = ascii_lowered(path.substr(path.find_last_of('/') + 1));
  for (const std::string_view packed : {".gz", ".gzip", ".zst", ".zstd"}) {
    if (name.ends_with(packed)) name.resize(name.size() - packed.size());
  }
  const std::size_t dot = name.find_last_of('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

std::optional<RdfSyntax> syntax_for_extension(std::string_view extension) {
  if (extension == "nq" || extension == "nquads") return RdfSyntax::nquads;
  if (extension == "nt" || extension == "ntriples") return RdfSyntax::ntriples;
  if (extension == "trig") return RdfSyntax::trig;
  if (extension == "ttl" || extension == "turtle" || extension == "n3") return RdfSyntax::turtle;
  if (extension == "jelly") return RdfSyntax::jelly;
  if (extension == "jsonld") return RdfSyntax::jsonld;
  return std::nullopt;  // Files named .rdf and .owl are often Turtle, so their text decides.
}

std::optional<RdfSyntax> recognise_syntax(std::string_view start) {
  if (jsonld::starts_as_document(start)) return RdfSyntax::jsonld;
  if (dscep::starts_as_message(start)) return RdfSyntax::dscep;
  if (jelly::starts_as_jelly(start)) return RdfSyntax::jelly;
  const std::string_view opening = without_start_space(start);
  const std::string_view tag = opening.substr(0, opening.find('>'));
  if (tag.starts_with("<?xml") || tag.starts_with("<!") ||
      (tag.starts_with('<') && tag.find("xmlns") != std::string_view::npos &&
       tag.find_first_of(white_space) < tag.find("xmlns"))) {
    return RdfSyntax::rdfxml;
  }
  if (opening.find_first_not_of(" \t\r\n[{") == std::string_view::npos) return std::nullopt;  // JSON may follow.
  const Limits limits;
  LineParser parser(limits, true, true);
  for (std::size_t end = 0; (end = start.find_first_of("\r\n")) != std::string_view::npos;
       start.remove_prefix(end + 1)) {
    const std::string_view line = start.substr(0, end);
    const LineParser::Outcome outcome = parser.parse(line, 1);
    if (outcome == LineParser::Outcome::statement && !parser.statement().graph.empty()) return RdfSyntax::nquads;
    if (outcome == LineParser::Outcome::fault && looks_like_trig(line)) return RdfSyntax::trig;
  }
  return std::nullopt;
}

PlainStart plain_start_of(std::string_view text) {
  const Limits limits;
  LineParser parser(limits, false);
  PlainStart plain;
  bool is_broken = false;
  for (std::size_t begin = 0, end = 0; (end = text.find_first_of("\r\n", begin)) != std::string_view::npos;
       begin = end + 1) {
    const LineParser::Outcome outcome = parser.parse(text.substr(begin, end - begin), 1);
    is_broken = is_broken || outcome == LineParser::Outcome::fault;
    if (!is_broken && text[end] == '\n') plain.bytes = end + 1;
    if (is_broken && outcome == LineParser::Outcome::statement) plain.has_later_triple = true;
  }
  return plain;
}

}  // namespace millrace
