// Finds a table's header, below any title: it is the first row that names the fields, with some separator.
#pragma once

#include <optional>
#include <span>

#include "io/records/record.hpp"

namespace millrace::records {

struct Header {
  Layout layout;
  std::size_t end = 0;  // Where the rows start in the text.
};

// Nothing if more text must come first or, with `is_all`, if all is blank. Throws SyntaxError, which names no file.
std::optional<Header> find_header(std::string_view text, bool is_all, std::span<const Field> fields,
                                  const Options& options);

// What the rows show of their dates and numbers, where `habits` has that open and they do not disagree.
void learn_habits(std::span<const Record> rows, std::span<const Field> fields, Habits& habits);

}  // namespace millrace::records
