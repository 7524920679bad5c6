#include "io/jsonld/context.hpp"

#include <algorithm>
#include <array>

#include "io/text/iri.hpp"
#include "io/text/unicode.hpp"

namespace millrace::jsonld {

Keyword keyword_of(std::string_view text) {
  using enum Keyword;
  static constexpr auto keywords = std::to_array<std::pair<std::string_view, Keyword>>(
      {{"@id", id},           {"@type", type},         {"@value", value},         {"@graph", graph},
       {"@context", context}, {"@language", language}, {"@list", list},           {"@set", set},
       {"@index", index},     {"@reverse", reverse},   {"@included", included},   {"@nest", nest},
       {"@none", no_key},     {"@json", json},         {"@direction", direction}, {"@base", other},
       {"@container", other}, {"@import", other},      {"@prefix", other},        {"@propagate", other},
       {"@protected", other}, {"@version", other},     {"@vocab", other}});
  if (!text.starts_with('@')) return none;
  const auto* const found = std::ranges::find(keywords, text, &std::pair<std::string_view, Keyword>::first);
  return found == keywords.end() ? none : found->second;
}

bool looks_like_keyword(std::string_view text) {
  return text.size() > 1 && text[0] == '@' && std::ranges::all_of(text.substr(1), is_ascii_letter);
}

std::string_view prefix_of(std::string_view text) {
  const std::size_t colon = text.find(':', 1);
  if (colon == std::string_view::npos || text.starts_with("_:") || text.substr(colon + 1).starts_with("//")) return {};
  return text.substr(0, colon);
}

const Term* Context::find(std::string_view name) const {
  for (const Context* layer = this; layer != nullptr; layer = layer->parent) {
    if (const auto found = layer->terms.find(name); found != layer->terms.end()) return found->second;
  }
  return nullptr;
}

std::string_view Context::expand(std::string_view text, Relative relative, std::string& scratch) const {
  if (looks_like_keyword(text)) return keyword_of(text) == Keyword::none ? std::string_view() : text;
  if (const Term* const term = relative == Relative::to_base ? nullptr : find(text)) return term->meaning.iri;
  if (const std::string_view prefix = prefix_of(text); !prefix.empty()) {
    const Term* const term = find(prefix);
    if (term != nullptr && term->meaning.is_prefix && !term->meaning.iri.empty())
      return scratch.assign(term->meaning.iri).append(text.substr(prefix.size() + 1));
  }
  if (text.starts_with("_:") || is_absolute_iri(text)) return text;
  if (relative != Relative::to_base && vocabulary) return scratch.assign(*vocabulary).append(text);
  if (relative == Relative::to_vocabulary) return text;
  return scratch = resolve_iri(base, text);
}

}  // namespace millrace::jsonld
