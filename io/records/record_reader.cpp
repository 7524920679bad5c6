#include "io/records/record_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/spelling.hpp"

namespace millrace::records {

void note_time(std::optional<StatedTime>& of_record, const StatedTime& time) {
  if (of_record && of_record->parsed.time != time.parsed.time)
    throw SyntaxError("this record has two times, and is to be one event",
                      "several records are an array at the top, or one to a line");
  of_record = time;
}

void RecordReader::start_batch(Duration time_unit, const Limits& limits) {
  time_unit_ = time_unit;
  limits_ = limits;
  terms_.reset(constants_.end());
}

void RecordReader::read(const Record& record) {
  cells_.assign(fields_.size(), unbound);
  rows_ = 1;
  time_.reset();
  if (record.text.size() > limits_.term_bytes) {
    throw LimitError(record.place_of(record.text),
                     fmt::format("this record is longer than the limit of {}", describe_bytes(limits_.term_bytes)),
                     "raise the limit with --max-term");
  }
  record.layout->is_json ? read_object(record) : read_row(record);
}

void RecordReader::read_row(const Record& record) {
  const Layout& layout = *record.layout;
  if (const std::optional<RowFlaw> flaw = split_row(record.text, layout.separator, written_))
    throw SyntaxError(record.place_of(flaw->where), flaw->message, flaw->help);
  while (written_.size() > layout.width && written_.back().is_empty()) written_.pop_back();
  if (written_.size() != layout.width) {
    const bool is_long = written_.size() > layout.width;
    throw SyntaxError(
        record.place_of(is_long ? written_[layout.width].written : record.text.substr(record.text.size())),
        fmt::format("this row needs one cell for each column: {}, not {}", layout.width, written_.size()),
        is_long ? "a value that holds the separator goes in quotes" : "");
  }
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    const std::size_t column = layout.columns[field];
    if (column == no_such_column || written_[column].is_empty()) continue;
    try {
      const std::optional<std::string_view> text =
          as_utf8(written_[column].text(unquoted_), options_.encoding, decoded_);
      if (!text) {
        throw SyntaxError(fmt::format("this cell is not {}", options_.encoding.empty() ? "UTF-8" : options_.encoding),
                          "name the encoding; for what Excel saves in the West, that is --encoding windows-1252");
      }
      cells_[field] = term_for(*text, fields_[field], layout.habits);
    } catch (const SyntaxError& error) {
      throw SyntaxError(record.place_of(written_[column].written), error.what(), error.help());
    }
  }
}

TermId RecordReader::term_for(std::string_view text, const Field& field, const Habits& habits) {
  const std::string_view value = values_.respell(text, field, habits);
  if (value.empty() && (field.kind != Field::Kind::text || field.is_time)) return unbound;
  return term_as_it_is(value, {}, field);
}

TermId RecordReader::term_as_it_is(std::string_view lexical, std::string_view datatype_spelling, const Field& field) {
  const TermId term = literal(lexical, datatype_spelling);
  if (field.is_time) note_time(time_, {ValueReader::time_of(lexical, time_unit_), term});
  return term;
}

TermId RecordReader::literal(std::string_view lexical, std::string_view datatype_spelling) {
  if (std::ranges::any_of(lexical, needs_escape)) {
    escaped_.clear();
    append_escaped(escaped_, lexical);
    lexical = escaped_;
  }
  const std::string_view closing = datatype_spelling.empty() ? "\"" : "\"^^";
  const auto size = static_cast<std::uint32_t>(1 + lexical.size() + closing.size() + datatype_spelling.size());
  if (blocks_.size() < blocks_for(size)) blocks_.resize(blocks_for(size));
  blocks_[blocks_for(size) - 1] = {};
  char* at = reinterpret_cast<char*>(blocks_.data());
  *at++ = '"';
  for (const std::string_view part : {lexical, closing, datatype_spelling}) at = std::ranges::copy(part, at).out;
  const Spelling spelling = Spelling::of(blocks_.data(), size);
  const TermId constant = constants_.find(spelling);
  return constant != unbound ? constant : terms_.intern(spelling);
}

}  // namespace millrace::records
