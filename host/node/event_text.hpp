// An event as N-Quads, made from the triples that its reader kept.
#pragma once

#include <functional>

#include "io/read/event.hpp"

namespace millrace {

// The spellings of a statement. Metadata has no graph.
using SeeStatement = std::function<void(std::string_view subject, std::string_view predicate, std::string_view object,
                                        std::string_view graph)>;

void for_each_statement(const Event& event, const SeeStatement& see);

// The text as it came, if that was kept. Otherwise a query's reader has left out what the query cannot match, and if
// that is all, a comment has the name.
std::string text_of(const Event& event);

}  // namespace millrace
