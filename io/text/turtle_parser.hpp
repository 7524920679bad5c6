// Turtle and TriG, one statement at a time, in memory that depends on the longest statement alone.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/text/byte_source.hpp"
#include "io/text/limits.hpp"
#include "io/text/statement.hpp"

namespace millrace {

enum class TurtleSyntax : std::uint8_t { turtle, trig };

class TurtleParser {
 public:
  enum class Step : std::uint8_t { more, waiting, end };

  struct Skipped {
    std::string graph;  // The graph that was open; outside one, the statement's subject. Empty if unknown.
    std::string text;   // From the start of the failed statement, cut at `most_skipped_bytes`.
  };
  static constexpr std::size_t most_skipped_bytes = std::size_t{1} << 20U;

  // Borrows `source`. With an empty `base`, a relative IRI is an error. Limits::message_bytes bounds a statement.
  TurtleParser(ByteSource& source, std::string source_name, std::string base, const Limits& limits,
               TurtleSyntax syntax);
  ~TurtleParser();
  TurtleParser(const TurtleParser&) = delete;
  TurtleParser& operator=(const TurtleParser&) = delete;

  // Parses one directive, one opening or closing of a graph, or one statement of triples, which reach the sink only
  // once all of it is known to be good. It does not wait for anything after the `.` or `}` that ends it. Without
  // `may_wait`, a statement that the source cannot finish yet is left for the next call, and the result is `waiting`.
  // What the sink throws passes through, and the next call goes on after that statement.
  Step step(StatementSink& sink, bool may_wait);

  // After step() has thrown a SyntaxError or LimitError of its own: skips the rest of the open graph, or else of the
  // statement, so that step() can go on. May wait for the source.
  Skipped recover();

  // The name of the graph whose braces are open; empty for the default graph.
  [[nodiscard]] std::string_view open_graph() const;

 private:
  class Grammar;
  std::unique_ptr<Grammar> grammar_;
};

// A whole document, stopping at its first error.
void parse_turtle(ByteSource& source, std::string source_name, std::string base, const Limits& limits,
                  TurtleSyntax syntax, StatementSink& sink);

}  // namespace millrace
