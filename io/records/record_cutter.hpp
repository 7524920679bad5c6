// Cuts the text of one file or message into records, as it arrives. Its start tells whether it is JSON or a table.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/records/record.hpp"
#include "io/text/limits.hpp"

namespace millrace::records {

class RecordCutter {
 public:
  // The first rows of a table settle its habits, except in a pipe, where that would depend on its pauses.
  enum class Origin : std::uint8_t { file, pipe, message };

  // Borrows the first two.
  RecordCutter(std::span<const Field> fields, const Options& options, const Limits& limits, Origin origin)
      : fields_(fields), options_(options), limits_(limits), origin_(origin) {}
  RecordCutter(const RecordCutter&) = delete;  // Records point into it.
  RecordCutter& operator=(const RecordCutter&) = delete;

  // Appends the whole records that start `text`, broken ones included, and returns the bytes that it has used. The next
  // text must start with the rest. What it throws names no file, and leaves nothing more to be read.
  std::size_t cut(std::string_view text, bool is_all, std::vector<Record>& records);

 private:
  bool find_layout(bool is_all);
  void skip_line_end();
  void skip_between_objects();
  [[nodiscard]] std::optional<std::size_t> size_of_record(bool is_all) const;
  [[nodiscard]] bool is_no_record(std::string_view row) const;
  void check_count() const;
  void pass(std::size_t bytes);

  std::span<const Field> fields_;
  const Options& options_;
  Limits limits_;
  Origin origin_;
  Layout layout_;
  bool has_layout_ = false;
  std::string_view rest_;
  std::uint64_t count_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t indent_ = 0;
  bool is_after_return_ = false;
  bool is_in_array_ = false;
};

}  // namespace millrace::records
