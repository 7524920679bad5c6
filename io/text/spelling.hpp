// A term's one spelling, which is its key in every dictionary: canonical N-Triples, as RDF 1.2 defines it.
//
//   <iri>   _:label   "lexical"   "lexical"@language   "lexical"^^<datatype>
//
// IRIs have no escapes, language tags are in lower case, and xsd:string is left out. A lexical form escapes
// \b \t \n \f \r \" and \\, writes the other C0 controls and DEL as \u00XX in upper case, and is otherwise untouched:
// two terms are the same exactly when their spellings are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

enum class SpellingKind : std::uint8_t { iri, blank_node, literal };

// Views into a spelling, without its punctuation.
struct SpellingParts {
  SpellingKind kind = SpellingKind::iri;
  std::string_view lexical;   // The IRI, the label, or the lexical form with its escapes still in it.
  std::string_view datatype;  // Without angle brackets. Empty for xsd:string and beside a language.
  std::string_view language;
};

// `spelling` must be canonical.
SpellingParts split_spelling(std::string_view spelling);

// These take plain UTF-8: no escapes, quotes or angle brackets.
void append_iri(std::string& out, std::string_view iri);
void append_blank_node(std::string& out, std::string_view label);
void append_literal(std::string& out, std::string_view lexical, std::string_view datatype_iri = {});

// For a syntax whose labels are any text. One that N-Triples cannot write goes in hexadecimal; no two become the same.
void append_any_blank_node(std::string& out, std::string_view label);

// Whether N-Triples can write it. An empty one stands for none, and passes.
bool is_language_tag(std::string_view tag);

// The pieces of a literal, for readers that build one as they go.
void append_escaped(std::string& out, std::string_view text);
void append_escaped(std::string& out, char32_t code_point);
void append_language(std::string& out, std::string_view language);      // `@language`, in lower case.
void append_datatype(std::string& out, std::string_view datatype_iri);  // `^^<iri>`, or nothing for xsd:string.

// Undoes the escapes of a canonical lexical form.
void append_unescaped(std::string& out, std::string_view escaped);
std::string unescape(std::string_view escaped);

// What is between the angle brackets of an IRI's spelling.
constexpr std::string_view without_brackets(std::string_view spelling) {
  return spelling.substr(1, spelling.size() - 2);
}

// Whether a lexical form spells this byte as an escape.
constexpr bool needs_escape(char byte) {
  return static_cast<unsigned char>(byte) < 0x20 || byte == '"' || byte == '\\' || byte == 0x7F;
}

}  // namespace millrace
