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

struct StatedTime {
  ParsedTimestamp parsed;
  TermId literal = unbound;  // One that any reader of events takes for that time, if there is one.
};

// Throws SyntaxError, with no place, if the record has another.
void note_time(std::optional<StatedTime>& of_record, const StatedTime& time);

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

  // Of a record with several rows: cells have the same number if they are of one place in it. 0 is for none.
  [[nodiscard]] std::uint32_t origin(std::size_t row, std::size_t field) const {
    return origins_[(row * fields_.size()) + field];
  }

  [[nodiscard]] const std::optional<StatedTime>& time() const { return time_; }

  // Throws a SyntaxError with no place.
  TermId term_for(std::string_view text, const Field& field, const Habits& habits);

  TermId literal(std::string_view lexical, std::string_view datatype_spelling = {});
  [[nodiscard]] const TermsView& terms() const { return terms_.view(); }
  ValueReader& values() { return values_; }

 private:
  class JsonHandler;

  void read_row(const Record& record);
  void read_object(const Record& record);

  // Throws as term_for() does.
  TermId term_as_it_is(std::string_view lexical, std::string_view datatype_spelling, const Field& field);

  std::span<const Field> fields_;
  const Options& options_;
  TermsView constants_;
  ValueReader values_;
  Duration time_unit_{};
  Limits limits_;
  Dictionary terms_;
  std::vector<TermId> cells_;
  std::vector<std::uint32_t> origins_;
  std::vector<TermId> values_read_;  // By origin.
  std::size_t rows_ = 0;
  std::optional<StatedTime> time_;

  std::vector<Cell> written_;
  std::string unquoted_;
  std::string decoded_;
  std::string escaped_;
  std::vector<TermBlock> blocks_;
};

}  // namespace millrace::records
