// Finds where objects of JSON end, be they on a line each, spread over lines, or in an array. It checks nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace millrace::records {

inline constexpr char json_record_mark = '\x1E';  // RFC 7464.

// Nothing if more text must come first. A table that `may_lack_header` can start with any value.
std::optional<bool> starts_as_json(std::string_view text, bool is_all, bool may_lack_header);

// Of the first object, which is `indent` deep in its line; nothing if more text must come first. A broken one ends
// before the next line that starts an object no deeper than itself, and anything else ends with its line.
std::optional<std::size_t> size_of_object(std::string_view text, std::uint64_t indent, std::size_t most_nesting,
                                          bool is_all);

}  // namespace millrace::records
