// Finds where Turtle or TriG can be read again after an error. The text need not even consist of tokens.
#pragma once

#include <cstddef>
#include <string>

#include "io/text/text_cursor.hpp"

namespace millrace {

// From the start of a statement, moves past the `}` of the open graph, or else past the statement or the graph that
// it opens. Where that end is missing, it stops before a later line that opens a graph, which is then unharmed.
// Returns at most `most_bytes` of what it skipped, and holds no more than that however far it goes.
std::string skip_broken(TextCursor& cursor, bool in_graph, std::size_t most_bytes);

}  // namespace millrace
