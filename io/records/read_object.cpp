// The fields of an object of JSON. A value's name is the keys that lead to it, with `_` between them.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "io/records/record_reader.hpp"
#include "io/text/unicode.hpp"
#include "io/text/vocabulary.hpp"

namespace millrace::records {
namespace {

// Arrays side by side multiply the rows.
constexpr std::size_t most_copied_cells = std::size_t{1} << 22U;

// The parser does not tell where a value is, so this notes how far it has read.
struct TracedIterator {
  using iterator_category = std::input_iterator_tag;  // NOLINT(readability-identifier-naming)
  using value_type = char;                            // NOLINT(readability-identifier-naming)
  using difference_type = std::ptrdiff_t;             // NOLINT(readability-identifier-naming)
  using pointer = const char*;                        // NOLINT(readability-identifier-naming)
  using reference = char;                             // NOLINT(readability-identifier-naming)

  const char** at;

  char operator*() const { return **at; }
  TracedIterator& operator++() {
    ++*at;
    return *this;
  }
  bool operator==(const TracedIterator& other) const { return *at == *other.at; }
};

}  // namespace

class RecordReader::JsonHandler {
 public:
  JsonHandler(RecordReader& reader, const Record& record)
      : reader_(reader), record_(record), at_(record.text.data()), before_(at_) {}

  void run() {
    const char* end = record_.text.data() + record_.text.size();
    nlohmann::json::sax_parse(TracedIterator{&at_}, TracedIterator{&end}, this);
  }

  bool null() { return end_value(); }
  bool boolean(bool value) { return scalar(vocabulary::xsd_boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t /*value*/) { return scalar(vocabulary::xsd_integer); }
  bool number_unsigned(std::uint64_t /*value*/) { return scalar(vocabulary::xsd_integer); }
  bool number_float(double /*value*/, const std::string& text) {
    if (text.find_first_of("Ee") != std::string::npos) return scalar(vocabulary::xsd_double);
    return scalar(text.find_first_of(".,") == std::string::npos ? vocabulary::xsd_integer : vocabulary::xsd_decimal);
  }
  bool string(const std::string& text) { return scalar({}, text); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool key(const std::string& text) {
    before_ = at_;
    if (skipped_ > 0) return true;
    start_part();
    append_name(path_, text);
    return true;
  }

  bool start_object(std::size_t /*size*/) { return enter(false); }
  bool start_array(std::size_t /*size*/) { return enter(true); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  [[noreturn]] bool parse_error(std::size_t position, const std::string& /*token*/, const std::exception& error) const {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (const std::size_t detail = cause.find(" - "); detail < cause.find('\'')) cause.remove_prefix(detail + 3);
    throw SyntaxError(record_.place_of(record_.text.substr(std::min(position - 1, record_.text.size()), 1)),
                      fmt::format("this is not JSON: {:.200}", cause.substr(0, cause.find("; last read"))));
  }

 private:
  struct Container {
    enum class Kind : std::uint8_t {
      object,
      numbered,  // An array whose items are named by their places.
      spread,    // One that gives a row for each item.
    };
    Kind kind = Kind::object;
    std::size_t path_size = 0;
    std::size_t items = 0;
    std::size_t changes = 0;  // As many as there were when its item began.
    std::vector<TermId> before;
    std::vector<TermId> made;
  };

  bool scalar(std::string_view datatype, std::string_view text = {}) {
    const auto field = skipped_ > 0 ? reader_.fields_.end() : std::ranges::find(reader_.fields_, path_, &Field::name);
    if (field == reader_.fields_.end()) return end_value();
    try {
      if (!datatype.empty() && text.empty()) text = written();
      set(static_cast<std::size_t>(field - reader_.fields_.begin()),
          datatype.empty() ? reader_.term_for(text, *field, record_.layout->habits)
                           : reader_.term_as_it_is(text, datatype, *field));
    } catch (const SyntaxError& error) {
      throw SyntaxError(record_.place_of(written()), error.what(), error.help());
    }
    return end_value();
  }

  // The last value. The parser has read one byte past a number.
  [[nodiscard]] std::string_view written() const {
    std::string_view text(before_, static_cast<std::size_t>(at_ - before_));
    const auto is_around = [](char byte) {
      return byte <= ' ' || byte == ',' || byte == ':' || byte == ']' || byte == '}';
    };
    while (is_around(text.front())) text.remove_prefix(1);
    while (is_around(text.back())) text.remove_suffix(1);
    return text;
  }

  // Until the record ends, a cell has the number of its origin.
  void set(std::size_t field, TermId term) {
    ++changes_;
    const TermId origin = term == unbound ? unbound : static_cast<TermId>(reader_.values_read_.size());
    reader_.values_read_.push_back(term);
    for (std::size_t cell = field; cell < reader_.cells_.size(); cell += reader_.fields_.size()) {
      if (std::exchange(reader_.cells_[cell], origin) != unbound)
        throw SyntaxError(fmt::format("this is a second value for ?{}", path_));
    }
  }

  void start_part() {
    path_.resize(open_.back().path_size);
    if (!path_.empty()) path_ += '_';
  }

  bool enter(bool is_array) {
    before_ = at_;
    if (open_.size() + skipped_ == reader_.limits_.nesting) {
      throw LimitError(record_.place_of({at_ - 1, 1}),
                       fmt::format("this is nested deeper than the limit of {}", reader_.limits_.nesting),
                       "raise the limit with --max-nesting");
    }
    bool is_read = open_.empty();
    bool is_numbered = false;
    for (const Field& field : skipped_ > 0 ? std::span<const Field>() : reader_.fields_) {
      if (!field.name.starts_with(path_)) continue;
      const std::string_view rest = std::string_view(field.name).substr(path_.size());
      is_read = is_read || rest.starts_with('_') || (is_array && rest.empty()) || path_.empty();
      is_numbered = is_numbered || (rest.size() > 1 && rest[0] == '_' && is_ascii_digit(rest[1]));
    }
    if (!is_read) {
      ++skipped_;
      return true;
    }
    using enum Container::Kind;
    Container& own = open_.emplace_back(Container{!is_array     ? object
                                                  : is_numbered ? numbered
                                                                : spread,
                                                  path_.size(), 0, changes_});
    if (own.kind == spread) append(own.before, reader_.cells_);
    if (own.kind == numbered) path_ += "_0";
    return true;
  }

  bool leave() {
    if (skipped_ > 0) {
      --skipped_;
      return end_value();
    }
    Container& own = open_.back();
    if (!own.made.empty()) {
      reader_.cells_ = std::move(own.made);
      reader_.rows_ = reader_.cells_.size() / reader_.fields_.size();
    }
    path_.resize(own.path_size);
    open_.pop_back();
    return end_value();
  }

  bool end_value() {
    before_ = at_;
    if (skipped_ > 0 || open_.empty()) return true;
    Container& around = open_.back();
    if (around.kind == Container::Kind::numbered) {
      start_part();
      path_ += std::to_string(++around.items);
    } else if (around.kind == Container::Kind::spread && std::exchange(around.changes, changes_) != changes_) {
      append(around.made, reader_.cells_);
      reader_.cells_ = around.before;
    }
    return true;
  }

  void append(std::vector<TermId>& to, const std::vector<TermId>& cells) {
    copied_ += cells.size();
    if (copied_ > most_copied_cells) {
      throw LimitError(record_.place_of(record_.text.substr(0, 1)),
                       fmt::format("the arrays of this record give more than {} values", most_copied_cells),
                       "each item of one array is combined with each of another; name items by their places instead");
    }
    to.insert(to.end(), cells.begin(), cells.end());
  }

  RecordReader& reader_;
  const Record& record_;
  const char* at_;
  const char* before_;  // Where the parser was before the value that it is reading.
  std::string path_;
  std::vector<Container> open_;
  std::size_t skipped_ = 0;  // The depth inside a value that has no field.
  std::size_t changes_ = 0;
  std::size_t copied_ = 0;
};

void RecordReader::read_object(const Record& record) {
  if (record.text.empty()) throw SyntaxError(record.place_of(record.text), "the array of records is never closed");
  if (record.text[0] != '{') throw SyntaxError(record.place_of(record.text), "a record of JSON must be an object");
  values_read_.assign(1, unbound);
  JsonHandler(*this, record).run();
  if (rows_ > 1) origins_ = cells_;
  for (TermId& cell : cells_) cell = values_read_[cell];
}

}  // namespace millrace::records
