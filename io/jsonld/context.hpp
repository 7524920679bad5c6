// An active context: what the keys and strings of a document mean at one place in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "io/jsonld/json.hpp"

namespace millrace::jsonld {

// `other` stands for those that only a context may have.
enum class Keyword : std::uint8_t {
  none,
  context,
  direction,
  graph,
  id,
  included,
  index,
  json,
  language,
  list,
  nest,
  no_key,  // @none
  reverse,
  set,
  type,
  value,
  other
};

Keyword keyword_of(std::string_view text);

// Such as @foo, which is kept for later versions and means nothing yet.
bool looks_like_keyword(std::string_view text);

// One bit for each keyword.
struct Keywords {
  std::uint32_t bits = 0;

  template <class... Each>
  static constexpr Keywords of(Each... keywords) {
    return {((1U << static_cast<unsigned>(keywords)) | ...)};
  }
  void add(Keyword keyword) { bits |= of(keyword).bits; }
  [[nodiscard]] bool has(Keyword keyword) const { return (bits & of(keyword).bits) != 0; }
  [[nodiscard]] bool are_among(Keywords others) const { return (bits & ~others.bits) == 0; }
  bool operator==(const Keywords&) const = default;
};

struct Term {
  struct Meaning {
    std::string iri;   // Or a keyword, or a blank node. Empty if the term is to be ignored.
    std::string type;  // An IRI, @id, @vocab, @json, @none, or empty.
    std::optional<std::string> language;
    std::string index;  // The property that the keys of its index map are values of.
    Keywords container;
    bool is_reverse = false;
    bool is_prefix = false;
    bool operator==(const Meaning&) const = default;
  };

  Meaning meaning;
  bool is_protected = false;
  const Json* context = nullptr;
  std::string_view home;  // The IRI of the context that defines it. Empty for the document.
};

// It has only what it adds to its parent, so that a small context on top of a large one is cheap.
struct Context {
  enum class Relative : std::uint8_t { to_vocabulary, to_base, to_either };

  const Context* parent = nullptr;
  std::size_t ancestors = 0;
  std::unordered_map<std::string_view, const Term*> terms;  // Null hides the parent's.
  const Context* previous = nullptr;                        // What holds again in the next node, if this does not.
  std::string base;
  std::optional<std::string> vocabulary;
  std::string language;

  [[nodiscard]] const Term* find(std::string_view name) const;

  // IRI Expansion. The result may lie in `scratch`, and may be a keyword or a relative IRI. It is empty for null.
  [[nodiscard]] std::string_view expand(std::string_view text, Relative relative, std::string& scratch) const;
};

// What stands before the colon of a compact IRI; empty if it is none.
std::string_view prefix_of(std::string_view text);

}  // namespace millrace::jsonld
