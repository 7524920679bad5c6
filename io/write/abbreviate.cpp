#include <algorithm>

#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"
#include "io/text/vocabulary.hpp"
#include "io/write/formatters.hpp"
#include "kernels/values/bytes.hpp"

namespace millrace {
namespace {

// Narrower than Turtle's rule, so that every parser agrees and nothing needs an escape.
bool is_simple_local_name(std::string_view name) {
  return !name.starts_with('-') && std::ranges::all_of(name, [](char byte) { return byte > 0 && is_pn_chars(byte); });
}

void append_short_iri(std::string& out, std::string_view iri, std::span<const ResultLayout::Prefix> prefixes) {
  const ResultLayout::Prefix* best = nullptr;
  for (const ResultLayout::Prefix& prefix : prefixes) {
    const bool longer = best == nullptr || prefix.iri.size() > best->iri.size();
    if (longer && iri.starts_with(prefix.iri) && is_simple_local_name(iri.substr(prefix.iri.size()))) best = &prefix;
  }
  if (best == nullptr) {
    append_iri(out, iri);
    return;
  }
  out += best->name;
  out += ':';
  out += iri.substr(best->iri.size());
}

bool take_digits(ByteCursor& text) {
  const bool any = text.at_digit();
  while (text.at_digit()) text.take_digit();
  return any;
}

}  // namespace

std::string_view bare_datatype(std::string_view lexical) {
  if (lexical == "true" || lexical == "false") return vocabulary::xsd_boolean;
  ByteCursor text{lexical.data(), lexical.data() + lexical.size()};
  text.take_sign();
  const bool whole = take_digits(text);
  if (text.done()) return whole ? vocabulary::xsd_integer : "";
  const bool fraction = text.accept('.') && take_digits(text);
  if (text.done()) return fraction ? vocabulary::xsd_decimal : "";
  if (!(whole || fraction) || !(text.accept('e') || text.accept('E'))) return "";
  text.take_sign();
  return take_digits(text) && text.done() ? vocabulary::xsd_double : "";
}

void append_abbreviated(std::string& out, std::string_view spelling, std::span<const ResultLayout::Prefix> prefixes) {
  const SpellingParts parts = split_spelling(spelling);
  if (parts.kind == SpellingKind::iri) {
    append_short_iri(out, parts.lexical, prefixes);
  } else if (parts.datatype.empty()) {
    out += spelling;
  } else if (const std::string_view bare = bare_datatype(parts.lexical);
             !bare.empty() && without_brackets(bare) == parts.datatype) {
    out += parts.lexical;
  } else {
    out += spelling.substr(0, parts.lexical.size() + 4);
    append_short_iri(out, parts.datatype, prefixes);
  }
}

}  // namespace millrace
