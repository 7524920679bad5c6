// The rows of RDF Patch, one at a time. Beyond that format, terms may use the prefixes that PA rows have declared.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "io/text/lexer.hpp"
#include "io/text/namespaces.hpp"
#include "io/timestamp.hpp"

namespace millrace {

struct PatchRow {
  enum class Kind : std::uint8_t { time, add, remove, begin, commit, abort, other, waiting, end };
  Kind kind = Kind::other;
  std::array<std::string, 4> terms;  // Spellings of a change's triple, and of its graph if it names one.
  Timestamp time{};                  // Of the header `H time`.
  std::uint64_t line = 0;
};

class PatchParser {
 public:
  // Borrows `source`.
  PatchParser(ByteSource& source, std::string source_name, const Limits& limits, Duration time_unit);

  // Without `may_wait`, a row that the source cannot finish yet is left for the next call.
  PatchRow next(bool may_wait);

  // Of the start of the last row.
  [[nodiscard]] Place place() const { return cursor_.place(start_); }

 private:
  [[nodiscard]] const Token& token() const { return lexer_.token(); }
  PatchRow::Kind read_row(PatchRow& row);
  PatchRow::Kind read_header(PatchRow& row);
  void read_change(PatchRow& row);
  void read_prefix(bool is_added);
  std::string node(std::string_view expected);
  std::string iri(std::string_view expected);
  std::string any_term(std::string_view expected);

  TextCursor cursor_;
  Lexer lexer_;
  Namespaces namespaces_{""};
  Duration time_unit_;
  TextPosition start_;
};

}  // namespace millrace
