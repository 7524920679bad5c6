// One thread's way from records to the statements of their events, a batch at a time.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "host/exec/graph_template.hpp"
#include "host/mapping/mapping.hpp"
#include "io/read/chunk_builder.hpp"
#include "io/records/record_reader.hpp"

namespace millrace {

class RecordMapper {
 public:
  // Borrows `mapping` and `builder`. `scope` is the stream's, whose fresh values then differ from another's.
  RecordMapper(const Mapping& mapping, ChunkBuilder& builder, std::string_view scope);

  // They must last until the last has been added.
  void start(std::span<const records::Record> records);

  // Adds the next record's event, or its fault, or nothing if the mapping gives it no triple.
  void add_next();

  // The next record is the first of a message, or has one to itself.
  void start_message() { follows_fault_ = false; }

 private:
  void evaluate();
  std::size_t read_records(std::size_t most);
  void read_origins(const records::Record& record);
  void add_rows(std::uint32_t number, TermId first_row);
  void note_fields(const records::Record& record, std::vector<const records::Record*>& lacking) const;
  void doubt_time(const records::Record& record);
  void run_program(std::uint32_t records);
  void sort_solutions(std::uint32_t records);
  void add_event(const records::Record& record, std::size_t number);
  void check_iris(std::span<const std::uint32_t> solutions) const;
  std::optional<records::StatedTime> time_in(std::span<const std::uint32_t> solutions, const records::Habits& habits);
  std::string_view spell_time(const records::StatedTime& time);
  TermId& id_of(std::size_t cell);
  void add_fault(const records::Record& record, Fault fault);
  std::string_view name_event(const records::Record& record);
  void add(const Statement& statement, KnownTerms known);

  const Mapping& mapping_;
  ChunkBuilder& builder_;
  std::uint64_t scope_hash_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Engine> engine_;
  Program program_;
  records::RecordReader reader_;
  GraphTemplate template_;

  std::span<const records::Record> records_;
  std::size_t next_ = 0;
  std::size_t batch_begin_ = 0;
  std::size_t batch_end_ = 0;
  bool follows_fault_ = false;

  // These are of the batch, and by record unless they are the table's.
  std::vector<std::uint32_t> table_;  // Row after row, each starting with its record.
  std::vector<Moment> moments_;
  std::vector<std::optional<records::StatedTime>> times_;
  std::map<std::size_t, Fault> faults_;
  Solutions solutions_;
  BatchTerms terms_;
  std::vector<std::uint32_t> starts_;  // In `order_`.
  std::vector<std::uint32_t> order_;

  // The builder's id for what each place in the template had last, which is mostly what it has next.
  struct LastTerm {
    std::string_view text;
    TermId id = unbound;
  };
  std::vector<LastTerm> last_terms_;
  TermId time_predicate_ = unbound;

  std::vector<TermId> origins_;
  std::vector<std::string_view> cells_;
  std::string name_;
  std::string stamp_;
};

}  // namespace millrace
