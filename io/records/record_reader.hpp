// Reads the fields of records as terms.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/records/csv.hpp"
#include "io/records/values.hpp"
#include "io/text/limits.hpp"
#include "kb/dictionary.hpp"

namespace millrace::records {

// For one thread.
class RecordReader {
 public:
  // Borrows all. A term gets its id from `constants` if it is there.
  RecordReader(std::span<const Field> fields, const Options& options, const Dictionary& constants)
      : fields_(fields), options_(options), constants_(constants.view()), values_(options) {}

  // Forgets the terms so far.
  void start_batch(Duration time_unit, const Limits& limits);

  // Throws SyntaxError or LimitError, which names no file.
  void read(const Record& record);

  // Of the last record: rows with a term for each field. There is one, unless the record has arrays.
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::span<const TermId> row(std::size_t number) const {
    return std::span(cells_).subspan(number * fields_.size(), fields_.size());
  }
  [[nodiscard]] const std::optional<ParsedTimestamp>& time() const { return time_; }

  TermId literal(std::string_view lexical, std::string_view datatype_spelling = {});
  [[nodiscard]] const TermsView& terms() const { return terms_.view(); }
  ValueReader& values() { return values_; }

 private:
  class JsonHandler;

  void read_row(const Record& record);
  void read_object(const Record& record);

  // These throw a SyntaxError with no place.
  TermId term_for(std::string_view text, const Field& field, const Habits& habits);
  void note_time(std::string_view text);

  std::span<const Field> fields_;
  const Options& options_;
  TermsView constants_;
  ValueReader values_;
  Duration time_unit_{};
  Limits limits_;
  Dictionary terms_;
  std::vector<TermId> cells_;
  std::size_t rows_ = 0;
  std::optional<ParsedTimestamp> time_;

  std::vector<Cell> written_;
  std::string unquoted_;
  std::string decoded_;
  std::string spelling_;
  std::vector<TermBlock> blocks_;
};

}  // namespace millrace::records
