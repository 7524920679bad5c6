// What a parser hands on: statements whose terms are in their canonical spelling (see spelling.hpp).
#pragma once

#include <cstdint>
#include <string_view>

namespace millrace {

// The views last for the call only. A labelled blank node is `_:label` as written; an anonymous one is `_:-N`, which
// no document can spell. Neither has its scope yet.
struct Statement {
  std::string_view subject;
  std::string_view predicate;
  std::string_view object;
  std::string_view graph;  // Empty for the default graph.
  std::uint64_t line = 0;  // Where the object is, from 1.
  std::uint64_t column = 0;
};

class StatementSink {
 public:
  virtual ~StatementSink() = default;
  virtual void add(const Statement& statement) = 0;
};

}  // namespace millrace
