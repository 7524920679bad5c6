// Expansion and the conversion to RDF (JSON-LD 1.1 Processing Algorithms, sections 5.1 and 8.1) as one walk, which
// gives the statements in the order of the text.
#pragma once

#include <functional>

#include "io/jsonld/context_store.hpp"
#include "io/jsonld/statements.hpp"

namespace millrace::jsonld {

enum class Dropped : std::uint8_t { unmapped_key, invalid_predicate, loose_value };

// Is told of each value that JSON-LD passes over, except where a context asks for that.
using NoteDropped = std::function<void(Dropped why, const Json& value)>;

// An item of a top-level array is not a whole document: its @graph is never the default graph. Throws Flaw.
void expand_to_rdf(const Json& document, bool is_whole, ContextStore& contexts, Statements& out,
                   const NoteDropped& note);

}  // namespace millrace::jsonld
