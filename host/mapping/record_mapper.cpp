#include "host/mapping/record_mapper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/exec/result_builder.hpp"
#include "io/read/event.hpp"
#include "io/text/spelling.hpp"
#include "io/text/unicode.hpp"
#include "kb/snapshot_format.hpp"

namespace millrace {
namespace {

// Few enough that a batch's terms stay in a core's cache.
constexpr std::size_t most_batch_records = 512;
constexpr std::size_t most_batch_cells = std::size_t{1} << 16U;

// Of one thread's engine, as a multiple of the largest message.
constexpr std::uint64_t mapping_growth = 4;
constexpr std::uint64_t least_mapping_bytes = std::uint64_t{16} << 20U;

constexpr std::string_view event_label_start = "_:record";

}  // namespace

RecordMapper::RecordMapper(const Mapping& mapping, ChunkBuilder& builder, std::string_view scope)
    : mapping_(mapping),
      builder_(builder),
      scope_hash_(snapshot::checksum_of(scope)),
      backend_(
          mapping.make_backend(std::max(builder.options().limits.message_bytes * mapping_growth, least_mapping_bytes))),
      engine_(backend_->make_engine()),
      program_(mapping.program()),
      reader_(mapping.mapped().fields, mapping.options().records, mapping.query().terms()),
      template_(mapping.query(), layout_of(mapping.query().query())) {}

void RecordMapper::start(std::span<const records::Record> records) {
  records_ = records;
  next_ = batch_begin_ = batch_end_ = 0;
}

void RecordMapper::add_next() {
  if (next_ == batch_end_) evaluate();
  const records::Record& record = records_[next_];
  const std::size_t number = next_++ - batch_begin_;
  if (const auto fault = faults_.find(number); fault != faults_.end()) {
    add_fault(record, std::move(fault->second));
    return;
  }
  try {
    add_event(record, number);
  } catch (const SyntaxError& error) {
    add_fault(record, {record.place_of(record.text), error.what(), error.help()});
  }
}

// A batch that does not fit is halved.
void RecordMapper::evaluate() {
  batch_begin_ = next_;
  last_terms_.assign(template_.size() * 3, {});
  time_predicate_ = unbound;
  for (std::size_t size = std::min(most_batch_records, records_.size() - next_);; size = (size + 1) / 2) {
    size = read_records(size);
    batch_end_ = batch_begin_ + size;
    try {
      run_program(static_cast<std::uint32_t>(size));
      sort_solutions(static_cast<std::uint32_t>(size));
      return;
    } catch (const OutOfMemory&) {
      if (size > 1) continue;
    }
    faults_.try_emplace(0, Fault{records_[next_].place_of(records_[next_].text),
                                 fmt::format("the mapping needs more than {} for this record",
                                             describe_bytes(backend_->budget().limit())),
                                 "that is four times --max-message", true});
    return;
  }
}

std::size_t RecordMapper::read_records(std::size_t most) {
  const MappedFields& mapped = mapping_.mapped();
  reader_.start_batch(builder_.options().time_unit, builder_.options().limits);
  table_.clear();
  moments_.clear();
  times_.clear();
  faults_.clear();
  const TermId first_row = reader_.literal("0");
  std::vector<const records::Record*> lacking(mapped.fields.size());  // By field, the first that has no value.
  for (std::uint32_t number = 0; number < most && table_.size() < most_batch_cells; ++number) {
    const records::Record& record = records_[batch_begin_ + number];
    Moment& moment = moments_.emplace_back(Moment{0, record.number});
    times_.emplace_back();
    try {
      reader_.read(record);
      read_origins(record);
    } catch (const Error& error) {
      faults_.emplace(number, Fault::from(error));
      continue;
    }
    times_.back() = reader_.time();
    // RAND() and UUID() draw from the moment, so that it must tell a record from those of other messages too.
    if (mapping_.draws_by_chance())
      moment.nanoseconds = static_cast<std::int64_t>((std::hash<std::string_view>()(record.text) ^ scope_hash_) +
                                                     (record.message << 32U));
    add_rows(number, first_row);
    if (record.layout->is_json) note_fields(record, lacking);
    if (number == 0 && record.number == 1) doubt_time(record);
  }
  for (std::size_t field = 0; field < lacking.size(); ++field) {
    if (lacking[field] == nullptr || !mapping_.meets(field)) continue;
    builder_.add_warning(
        Error(lacking[field]->place_of(lacking[field]->text),
              fmt::format("the mapping reads ?{}, and this record has no such value", mapped.fields[field].name),
              ascii_lowered(mapped.fields[field].name).starts_with("mqtt")
                  ? "the topic is ?MQTT_TOPIC, and its levels are ?MQTT_TOPIC_0 and so on; this is said once"
                  : R"(a key must have the same case, and {"a": {"b": 1}} gives ?a_b; this is said once)"));
  }
  return moments_.size();
}

void RecordMapper::read_origins(const records::Record& record) {
  origins_.clear();
  for (const OriginVariable& origin : mapping_.mapped().origins) origins_.push_back(origin.value_for(record, reader_));
}

void RecordMapper::add_rows(std::uint32_t number, TermId first_row) {
  const MappedFields& mapped = mapping_.mapped();
  std::set<std::vector<std::uint32_t>> seen;
  const auto is_new_to = [&](std::size_t subquery, std::size_t row) {
    std::vector<std::uint32_t> items{static_cast<std::uint32_t>(subquery)};
    for (const std::size_t field : mapping_.subqueries()[subquery]) items.push_back(reader_.origin(row, field));
    return seen.insert(std::move(items)).second;
  };
  for (std::size_t row = 0; row < reader_.rows(); ++row) {
    table_.push_back(number);
    table_.push_back(row == 0 ? first_row : reader_.literal(std::to_string(row)));
    for (const TermId term : reader_.row(row).first(mapped.variables.size())) table_.push_back(term);
    table_.insert(table_.end(), origins_.begin(), origins_.end());
    for (std::size_t subquery = 0; subquery < mapping_.subqueries().size(); ++subquery)
      table_.push_back(reader_.rows() == 1 || is_new_to(subquery, row) ? first_row : unbound);
  }
}

// A table's header shows what it has. Of JSON, only the first batch can show that a name is wrong.
void RecordMapper::note_fields(const records::Record& record, std::vector<const records::Record*>& lacking) const {
  const std::vector<records::Field>& fields = mapping_.mapped().fields;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (reader_.row(0)[field] != unbound) {
      static_cast<void>(mapping_.meets(field));
    } else if (lacking[field] == nullptr && fields[field].is_required && !fields[field].is_time) {
      lacking[field] = &record;
    }
  }
}

void RecordMapper::doubt_time(const records::Record& record) {
  const std::optional<records::StatedTime>& time = reader_.time();
  if (!time || !time->parsed.from_number || record.message > 1) return;
  const std::int64_t digits = time->parsed.time.time_since_epoch() / builder_.options().time_unit;
  if (digits < 19'500'000 || digits > 21'000'000) return;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(digits / 10'000)),
                                         std::chrono::month(digits / 100 % 100), std::chrono::day(digits % 100)};
  if (!date.ok()) return;
  builder_.add_warning(
      Error(record.place_of(record.text),
            fmt::format("the time {} is read as a number, which is {}", digits, format_timestamp(time->parsed.time)),
            "if it is a date, have the mapping make the time of its parts with SUBSTR"));
}

void RecordMapper::run_program(std::uint32_t records) {
  const MappedFields& mapped = mapping_.mapped();
  const std::size_t stride = 2 + mapped.variables.size() + mapped.origins.size() + mapping_.subqueries().size();
  const std::size_t rows = table_.size() / stride;
  const Slice cells{static_cast<std::uint32_t>(mapping_.program().words.size()),
                    static_cast<std::uint32_t>(rows * (stride + 1))};
  program_.words.resize(std::size_t{cells.begin} + cells.size);
  std::uint32_t* const columns = program_.words.data() + cells.begin;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint32_t* const own = &table_[row * stride];
    columns[row] = own[0];
    columns[rows + row] = own[0] + 1;
    for (std::size_t column = 1; column < stride; ++column) columns[((column + 1) * rows) + row] = own[column];
  }
  for (const std::size_t step : mapping_.table_steps()) std::get<ValuesStep>(program_.steps[step]).cells = cells;
  engine_->run(program_, {.terms = reader_.terms(), .evaluations = records, .moments = moments_}, solutions_);
  terms_ = {mapping_.query().terms().view(), reader_.terms(), solutions_.computed_terms(reader_.terms().end())};
}

void RecordMapper::sort_solutions(std::uint32_t records) {
  const Rows& rows = solutions_.rows;
  starts_.assign(records + 2, 0);
  for (std::uint32_t row = 0; row < rows.size; ++row) ++starts_[rows.first()[row] + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(rows.size);
  for (std::uint32_t row = 0; row < rows.size; ++row) order_[starts_[rows.first()[row] + 1]++] = row;
}

void RecordMapper::add_event(const records::Record& record, std::size_t number) {
  const auto solutions = std::span(order_).subspan(starts_[number], starts_[number + 1] - starts_[number]);
  check_iris(solutions);
  cells_.clear();
  template_.fill(solutions_.rows, solutions, terms_, {.repeat = record.number}, cells_);
  if (cells_.empty()) return;
  const std::optional<records::StatedTime> time =
      mapping_.mapped().time ? time_in(solutions, record.layout->habits) : times_[number];
  if (!time && !mapping_.time_name().empty()) {
    throw SyntaxError(fmt::format("this record gives no value for ?{}, its time", mapping_.time_name()),
                      "--time-field names the field with the time, and --arrival-time needs none");
  }

  const std::string_view name = name_event(record);
  follows_fault_ = false;
  if (time) {
    Triple ids{};
    add({name, mapping_.time_predicate(), spell_time(*time), {}, record.line, record.indent + 1},
        {ids[0], time_predicate_, ids[2]});
  }
  TermId subject = unbound;
  for (std::size_t at = 0; at < cells_.size(); at += 3) {
    if (at > 0 && cells_[at].data() != cells_[at - 3].data()) subject = unbound;
    add({cells_[at], cells_[at + 1], cells_[at + 2], name, record.line, record.indent + 1},
        {subject, id_of(at + 1), id_of(at + 2), at > 0});
  }
}

TermId& RecordMapper::id_of(std::size_t cell) {
  LastTerm& last = last_terms_[cell % last_terms_.size()];
  if (last.text.data() != cells_[cell].data() || cells_[cell][0] == '_') last = {cells_[cell]};
  return last.id;
}

// Where others will see it, it needs no --time-unit. But a number that may count seconds stays one, so that they warn.
std::string_view RecordMapper::spell_time(const records::StatedTime& time) {
  const ReadOptions& options = builder_.options();
  const bool is_seen = options.keep_text || options.keep_metadata;
  if (time.literal != unbound && (!is_seen || looks_like_seconds(time.parsed, options.time_unit)))
    return terms_[time.literal].text();
  stamp_ = '"';
  stamp_.append(format_timestamp(time.parsed.time)).append("\"^^").append(vocabulary::xsd_date_time);
  const std::size_t size = stamp_.size();
  stamp_.append(text_padding, ' ');
  return {stamp_.data(), size};
}

void RecordMapper::check_iris(std::span<const std::uint32_t> solutions) const {
  const std::uint32_t first = mapping_.mapped().time ? 1 : 0;
  for (std::uint32_t column = first; column < first + (mapping_.checked_iris() * 2); column += 2) {
    for (const std::uint32_t row : solutions) {
      const TermId text = solutions_.rows.column(column)[row];
      if (text == unbound || solutions_.rows.column(column + 1)[row] != unbound) continue;
      throw SyntaxError(fmt::format("the mapping cannot make an IRI of {}", shortened(terms_[text].text())),
                        "put a field that may hold spaces in ENCODE_FOR_URI( )");
    }
  }
}

std::optional<records::StatedTime> RecordMapper::time_in(std::span<const std::uint32_t> solutions,
                                                         const records::Habits& habits) {
  static const records::Field as_time{.is_time = true};
  std::optional<records::StatedTime> time;
  TermId last = unbound;
  for (const std::uint32_t row : solutions) {
    const TermId term = solutions_.rows.column(0)[row];
    if (term == unbound || std::exchange(last, term) == term) continue;
    const SpellingParts parts = split_spelling(terms_[term].text());
    const bool is_written = parts.datatype.empty() || parts.datatype.find("#date") != std::string_view::npos;
    const std::string_view text = is_written ? reader_.values().respell(parts.lexical, as_time, habits) : parts.lexical;
    note_time(time, {records::ValueReader::time_of(text, builder_.options().time_unit),
                     text == parts.lexical ? term : unbound});
  }
  return time;
}

// Faults that follow each other in a message would count as one, unless each has an event to spoil.
void RecordMapper::add_fault(const records::Record& record, Fault fault) {
  const std::string_view name = name_event(record);
  if (!record.topic.empty()) fault.message += fmt::format(" (topic {})", records::cited(record.topic));
  builder_.add_fault(std::move(fault), record.text, name);
  if (!std::exchange(follows_fault_, true)) return;
  builder_.add_padded({name, mapping_.time_predicate(), name, name, record.line}, {});
}

std::string_view RecordMapper::name_event(const records::Record& record) {
  name_ = event_label_start;
  name_ += fmt::format_int(record.number).c_str();
  const std::size_t size = name_.size();
  name_.append(text_padding, ' ');
  return {name_.data(), size};
}

// The terms of a dictionary fill whole blocks, and a new blank node's label is copied, so all can be read as padded.
void RecordMapper::add(const Statement& statement, KnownTerms known) {
  if (builder_.options().keep_text) {
    builder_.add(statement);
  } else {
    builder_.add_padded(statement, {}, known);
  }
}

}  // namespace millrace
