// Turns statements into a chunk: encodes their terms, drops what no query can match, and notes where events change.
#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/read/blank_scope.hpp"
#include "io/read/chunk.hpp"
#include "io/read/triple_filter.hpp"
#include "io/text/limits.hpp"
#include "io/text/statement.hpp"
#include "io/text/vocabulary.hpp"
#include "kb/dictionary.hpp"

namespace millrace {

// Bytes that must be readable after any text that is handed to the fast paths.
inline constexpr std::size_t text_padding = 64;

enum class EventEnd : std::uint8_t { graph, timestamp, marker };

struct ReadOptions {
  const TripleFilter* filter = nullptr;
  Limits limits;
  bool events = true;          // False for a KB.
  bool keep_graphs = false;    // Of a KB: a section for each run of one graph, in which the default graph has no name.
  bool keep_metadata = false;  // Among an event's triples.
  bool keep_text = false;
  bool stop_at_fault = true;
  std::string time_property;   // A spelling, or empty.
  std::string metadata_graph;  // Likewise.
  Duration time_unit = std::chrono::milliseconds(1);

  // A message's triples that describe no graph are one event, and each of a file's is one. Needs `keep_metadata`.
  bool takes_plain_triples = false;
  bool arrival_time = false;         // Timestamps are ignored, and not needed.
  std::function<Timestamp()> clock;  // For either of those two.

  // Any but the first is for bare triples, and excludes `takes_plain_triples`.
  EventEnd event_end = EventEnd::graph;
  std::string marker;  // The spelling of its predicate.

  std::map<std::string, std::string> contexts;  // The text of JSON-LD contexts, by their IRIs.
  bool shared_blank_nodes = false;              // Among the JSON-LD documents of one file.

  [[nodiscard]] bool has_bare_triples() const { return event_end != EventEnd::graph; }
  [[nodiscard]] std::string_view time_of_bare_triples() const {
    return time_property.empty() ? vocabulary::prov_generated_at_time : time_property;
  }
};

// What a reader remembers of a statement's terms, so that they are not hashed again. The builder sets the ids that it
// needs and that are unbound. They last until the chunk is finished or the scope changes.
struct KnownTerms {
  TermId& subject;
  TermId& predicate;
  TermId& object;
  bool has_last_graph = false;  // That of the statement before, with nothing else added since.
};

class ChunkBuilder final : public StatementSink {
 public:
  // Borrows `options`.
  explicit ChunkBuilder(const ReadOptions& options) : options_(options) {}

  [[nodiscard]] const ReadOptions& options() const { return options_; }
  [[nodiscard]] std::size_t statements() const { return statements_; }

  void set_scope(BlankScope scope) { scope_ = std::move(scope); }
  void set_block_number(std::uint64_t number) { block_number_ = number; }

  void add(const Statement& statement) override;

  // `line` is the statement as N-Quads. All views are followed by text_padding readable bytes.
  void add_padded(const Statement& statement, std::string_view line) {
    Triple ids{};
    add_padded(statement, line, {ids[0], ids[1], ids[2]});
  }

  void add_padded(const Statement& statement, std::string_view line, KnownTerms known) {
    ++statements_;
    const bool is_metadata = options_.events && !(in_graph_ && known.has_last_graph) && enter_section(statement);
    if (known.predicate == unbound) known.predicate = terms_.intern_padded(statement.predicate);
    const TermId predicate = known.predicate;
    const std::uint8_t roles = roles_of(predicate);
    if (roles >= first_time_role && options_.events) note_time(statement, roles, is_metadata);
    if (options_.events) {
      count_in_section(is_metadata, line);
    } else if (options_.keep_graphs && statement.graph != section_name_) {
      change_graph(statement);
    }
    if ((roles & keeps_any) == 0 || (is_metadata && !options_.keep_metadata)) return;
    if (known.object == unbound) known.object = intern(statement.object);
    const TermId object = known.object;
    if ((roles & TripleFilter::keeps_all_objects) == 0 && (roles_of(object) & TripleFilter::is_kept_object) == 0)
      return;
    if (is_metadata) metadata_.push_back(static_cast<std::uint32_t>(triples_.size()));
    if (known.subject == unbound) known.subject = intern(statement.subject);
    triples_.push_back({known.subject, predicate, object});
  }

  // `first` and `last` are the terms at the ends of the broken `text`, or empty.
  void add_fault(Fault fault, std::string_view text, std::string_view first = {}, std::string_view last = {});
  void add_warning(Error warning) { warnings_.push_back(std::move(warning)); }

  // A message may be read again in another syntax: discard_message() undoes all since the last one ended.
  void end_message(std::uint64_t number);
  void discard_message();

  // Leaves the builder empty.
  std::shared_ptr<Chunk> finish(std::uint64_t lines);

 private:
  static constexpr std::uint8_t keeps_any = TripleFilter::keeps_all_objects | TripleFilter::keeps_some_objects;
  static constexpr std::uint8_t role_known = 8;
  static constexpr std::uint8_t first_time_role = 16;  // The bits from here up hold a Stamp::Source.

  TermId intern(std::string_view term) {
    return term[0] == '_' && scope_.rewrites(term) ? intern_scoped(term) : terms_.intern_padded(term);
  }

  std::uint8_t roles_of(TermId term) {
    return term < roles_.size() && roles_[term] != 0 ? roles_[term] : find_roles(term);
  }

  // Returns whether the statement is metadata.
  bool enter_section(const Statement& statement) {
    if (in_graph_ && statement.graph == section_name_) return false;
    return change_section(statement);
  }

  void count_in_section(bool is_metadata, std::string_view line) {
    Section& section = sections_.back();
    section.graph_size += is_metadata ? 0 : 1;
    section.ends_with_metadata = is_metadata;
    if (options_.keep_text) keep_line(line);
  }

  void leave_section() {
    section_name_.clear();
    in_graph_ = false;
  }

  bool change_section(const Statement& statement);
  void enter_bare_section(const Statement& statement, std::string_view fourth_term);
  void change_graph(const Statement& statement);
  void open_section(TermId name, std::uint64_t line, bool is_metadata);
  void close_section();
  void adopt_plain_triples(bool as_one_event);
  void note_time(const Statement& statement, std::uint8_t roles, bool is_metadata);
  void set_stamp(Stamp::Source source, std::string_view literal, const Statement& statement);
  void count_bare_bytes(std::size_t bytes);
  void keep_line(std::string_view line);
  TermId intern_scoped(std::string_view blank_node);
  TermId intern_unpadded(std::string_view term);
  std::uint8_t find_roles(TermId term);

  const ReadOptions& options_;
  BlankScope scope_;
  std::uint64_t block_number_ = 0;
  Dictionary terms_;
  std::vector<std::uint8_t> roles_;  // By term; 0 until asked for.
  std::vector<Triple> triples_;
  std::vector<std::uint32_t> metadata_;
  std::vector<Section> sections_;
  std::vector<Fault> faults_;
  std::vector<Error> warnings_;
  std::vector<Chunk::Message> messages_;
  std::string text_;
  std::string section_name_;  // As written; empty if the next statement must start a section.
  bool in_graph_ = false;     // The last statement was in the graph of that name.
  std::size_t statements_ = 0;
  std::string line_scratch_;
  std::string label_scratch_;
};

}  // namespace millrace
