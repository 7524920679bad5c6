// Create Term Definition (JSON-LD 1.1 Processing Algorithms, section 4.2), for all the terms of one local context.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "io/jsonld/context.hpp"

namespace millrace::jsonld {

struct LocalContext {
  std::map<std::string_view, const Json*> entries;  // With those that it imports.
  std::string_view home;                            // See Term.
  bool overrides_protected = false;

  [[nodiscard]] const Json* find(std::string_view key) const;
};

// Takes the bytes that a piece of a context will need. It may throw.
using Charge = std::function<void(const Json& cause, std::size_t bytes)>;

// Adds them to `context`, and keeps them in `terms`. Both borrow the entries. Throws Flaw.
void define_terms(const LocalContext& local, Context& context, std::deque<Term>& terms, const Limits& limits,
                  const Charge& charge);

// Of @language: a tag, or empty for null.
std::string language_in(const Json& value);

// A context's IRIs are read again at each use, so they have a far lower limit than other terms.
void check_length(std::string_view iri, const Json& cause);

void check_direction(const Json& value);

}  // namespace millrace::jsonld
