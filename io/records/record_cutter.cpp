#include "io/records/record_cutter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/read/chunk_source.hpp"
#include "io/records/csv.hpp"
#include "io/records/header.hpp"
#include "io/records/json_objects.hpp"

namespace millrace::records {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::size_t message_bytes_to_a_record = 64;
constexpr std::size_t least_counted_bytes = std::size_t{1} << 20U;

void refuse_if_packed(std::string_view text) {
  if (text.starts_with("PK\x03\x04") || text.starts_with("\xD0\xCF\x11\xE0"))
    throw SyntaxError(Place{.line = 1}, "this is a workbook or an archive", "save the sheet as CSV");
  if (text.starts_with("\x1F\x8B") || text.starts_with("\x28\xB5\x2F\xFD"))
    throw SyntaxError(Place{.line = 1}, "this message is compressed", "send plain text");
}

}  // namespace

std::size_t RecordCutter::cut(std::string_view text, bool is_all, std::vector<Record>& records) {
  rest_ = text;
  const std::size_t first = records.size();
  const bool has_layout = has_layout_ || find_layout(is_all);
  while (has_layout) {
    layout_.is_json ? skip_between_objects() : skip_line_end();
    const std::optional<std::size_t> size = rest_.empty() ? std::nullopt : size_of_record(is_all);
    if (!size) break;
    const std::string_view own = rest_.substr(0, *size);
    if (layout_.is_json || !is_no_record(own)) records.push_back({own, &layout_, ++count_, line_, indent_});
    if (origin_ == Origin::message) check_count();
    pass(*size);
  }
  if (is_all && std::exchange(is_in_array_, false)) records.push_back({rest_, &layout_, ++count_, line_, indent_});
  if (records.size() == first && rest_.size() > limits_.term_bytes) {
    throw LimitError(Place{{}, line_, indent_ + 1},
                     fmt::format("this record is longer than the limit of {}", describe_bytes(limits_.term_bytes)),
                     "raise the limit with --max-term");
  }
  if (records.size() - first == count_ && count_ > 0 && origin_ != Origin::pipe && !layout_.is_json) {
    const auto is_early = [&](const Record& row) {
      return static_cast<std::size_t>(row.text.end() - text.begin()) < block_bytes;
    };
    const std::span rows = std::span(records).subspan(first);
    learn_habits({rows.begin(), std::ranges::partition_point(rows, is_early)}, fields_, layout_.habits);
  }
  return text.size() - rest_.size();
}

bool RecordCutter::find_layout(bool is_all) {
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  refuse_if_packed(rest_);
  const std::optional<bool> is_json = starts_as_json(rest_, is_all, !options_.columns.empty());
  if (!is_json) return false;
  if (*is_json) {
    layout_ = {.is_json = true, .habits = {options_.date_order, options_.decimal_mark}};
  } else {
    std::optional<Header> header = find_header(rest_, is_all, fields_, options_);
    if (!header) return false;
    layout_ = std::move(header->layout);
    pass(header->end);
  }
  has_layout_ = true;
  return true;
}

void RecordCutter::skip_line_end() {
  for (; size_of_line_end(rest_) > 0; rest_.remove_prefix(1)) {
    if (!std::exchange(is_after_return_, rest_[0] == '\r') || rest_[0] == '\r') ++line_;
    indent_ = 0;
  }
}

void RecordCutter::skip_between_objects() {
  for (skip_line_end(); !rest_.empty(); skip_line_end()) {
    const char byte = rest_[0];
    if (byte == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
    } else if (byte != ' ' && byte != '\t' && byte != ',' && byte != json_record_mark) {
      return;
    }
    rest_.remove_prefix(1);
    ++indent_;
    is_after_return_ = false;
  }
}

// One that does not end within the limit is taken to be broken, and so ends with its line.
std::optional<std::size_t> RecordCutter::size_of_record(bool is_all) const {
  const std::string_view text = rest_.substr(0, limits_.term_bytes + 1);
  const bool is_cut = text.size() > limits_.term_bytes;
  const auto size_in = [&](std::string_view part, bool is_whole) {
    return layout_.is_json ? size_of_object(part, indent_, limits_.nesting, is_whole)
                           : size_of_row(part, layout_.separator, is_whole);
  };
  const std::optional<std::size_t> size = size_in(text, is_all || is_cut);
  return is_cut && size == text.size() ? size_in(rest_, is_all) : size;
}

// An empty row, or the header again, as where files have been joined.
bool RecordCutter::is_no_record(std::string_view row) const {
  if (row.starts_with(byte_order_mark)) row.remove_prefix(byte_order_mark.size());
  const auto is_filler = [&](char byte) { return byte == layout_.separator || byte == ' ' || byte == '\t'; };
  if (std::ranges::all_of(row, is_filler) || row == layout_.header || row == "\x1A") return true;
  std::vector<Cell> cells;
  return std::ranges::all_of(row, [&](char byte) { return is_filler(byte) || byte == '"'; }) &&
         !split_row(row, layout_.separator, cells) && std::ranges::all_of(cells, &Cell::is_empty);
}

// A message is held whole, and the event of a short record is far larger than its text.
void RecordCutter::check_count() const {
  const std::size_t most = std::max(limits_.message_bytes, least_counted_bytes) / message_bytes_to_a_record;
  if (count_ <= most) return;
  throw LimitError(Place{{}, line_, indent_ + 1}, fmt::format("this message has more than {} records", most),
                   fmt::format("send several, or raise --max-message, which allows one for each {} bytes",
                               message_bytes_to_a_record));
}

void RecordCutter::pass(std::size_t bytes) {
  const std::string_view passed = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  if (passed.empty()) return;
  const std::uint64_t ends = count_line_ends(passed);
  line_ += ends;
  is_after_return_ = passed.ends_with('\r');
  if (!layout_.is_json) return;
  indent_ = ends == 0 ? indent_ + count_code_points(passed)
                      : count_code_points(passed.substr(passed.find_last_of("\r\n") + 1));
}

}  // namespace millrace::records
