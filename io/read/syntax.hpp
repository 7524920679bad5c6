// Tells which RDF syntax a document has: from its name, or else from its text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

enum class RdfSyntax : std::uint8_t { nquads, ntriples, trig, turtle, rdfxml, jelly, dscep, jsonld };

// In lower case, without its dot, and looking past .gz and .zst.
std::string extension_of(std::string_view path);

std::optional<RdfSyntax> syntax_for_extension(std::string_view extension);

// Nothing while the whole lines of `start` are plain triples, which every text syntax can hold. A broken line gives
// no verdict either. JSON that is not DSCEP's is JSON-LD.
std::optional<RdfSyntax> recognise_syntax(std::string_view start);

// Of a text that recognise_syntax() leaves open.
struct PlainStart {
  std::size_t bytes = 0;          // The whole lines before the first broken one.
  bool has_later_triple = false;  // A good line follows that one.
};
PlainStart plain_start_of(std::string_view text);

}  // namespace millrace
