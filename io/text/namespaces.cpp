#include "io/text/namespaces.hpp"

#include "io/text/iri.hpp"
#include "io/text/spelling.hpp"

namespace millrace {

bool Namespaces::append_spelling(std::string& out, const Token& token) const {
  if (token.kind == TokenKind::prefixed_name) {
    const auto found = prefixes_.find(token.prefix);
    if (found == prefixes_.end()) return false;
    out += '<';
    out += found->second;
    out += token.text;
    out += '>';
  } else if (is_absolute_iri(token.text)) {
    append_iri(out, token.text);
  } else {
    append_iri(out, resolve_iri(base_, token.text));
  }
  return true;
}

std::string_view customary_iri(std::string_view prefix) {
  if (prefix == "rdf") return "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
  if (prefix == "rdfs") return "http://www.w3.org/2000/01/rdf-schema#";
  if (prefix == "xsd") return "http://www.w3.org/2001/XMLSchema#";
  if (prefix == "owl") return "http://www.w3.org/2002/07/owl#";
  if (prefix == "prov") return "http://www.w3.org/ns/prov#";
  return "...";
}

}  // namespace millrace
