// One query's KB under updates: the changes that are still to come, and the triples as of its last evaluation.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>

#include "host/plan/bound_query.hpp"
#include "io/read/chunk.hpp"
#include "kb/editable_graphs.hpp"

namespace millrace {

// For one thread at a time, except that add() and know_before() may go on during renew().
class ChangingKb {
 public:
  // Makes a version of the KB from the graphs. It returns which triples of the default graph that version depends on.
  using MakeVersion = std::function<std::unique_ptr<TripleFilter>(EditableGraphs&)>;

  ChangingKb(const BoundQuery& query, EditableGraphs graphs, MakeVersion make_version, std::uint64_t most_bytes);

  // A section from patch_source.hpp, which takes effect at `time`. That must not fall. Returns whether it is late: an
  // evaluation that it concerns has been made.
  bool add(Timestamp time, const ChunkPtr& chunk, const Section& section);

  [[nodiscard]] bool has_graph(std::string_view name) const { return is_named(name) || choice_.merges(name); }

  // Evaluations before this time need not wait for more changes.
  void know_before(Timestamp time) { known_before_ = time; }
  [[nodiscard]] bool is_known_at(Timestamp time) const { return time < known_before_; }

  // Applies the changes up to and at `time`, which is not after the next evaluation.
  void advance_to(Timestamp time);

  // Whether the query needs a new version for them.
  [[nodiscard]] bool is_stale() const { return is_stale_ || !toggled_.empty(); }

  // The evaluations from there until just before this time see the same KB.
  [[nodiscard]] Timestamp steady_until() const;

  void note_evaluation(Timestamp time) { last_evaluation_ = time; }

  // Nothing may be using the last version.
  void renew();

  // Needed for transfer(), which keeps what differs from the KB's files. Reading that makes the first version.
  void start_journal() { journal_.emplace(); }
  void transfer(Archive& archive);

 private:
  struct Change {
    Timestamp time;
    ChunkPtr chunk;
    const Section* section = nullptr;

    void transfer(Archive& archive);
  };

  // Whether each quad is there now. A key is its graph, subject, predicate and object, each with a line feed after it;
  // or the name alone, for the graph itself.
  using Edits = std::map<std::string, bool>;
  struct Journal {
    Edits in_version;
    Edits since;
  };

  [[nodiscard]] bool is_named(std::string_view graph) const {
    return !graph.empty() && (!graph_names_ || graph_names_->contains(graph));
  }
  void replay(const Edits& edits);
  [[nodiscard]] bool concerns_query(const Chunk& chunk, const Section& section) const;
  void apply(const Chunk& chunk, const Section& section);
  void set_graph(const Chunk& chunk, TermId graph, bool is_there);
  void toggle(const Chunk& chunk, TermId graph, const Triple& triple);

  std::string query_name_;
  GraphChoice choice_;
  TripleFilter default_filter_;  // These two are what the query may ever read.
  TripleFilter named_filter_;
  std::optional<std::set<std::string, std::less<>>> graph_names_;  // Nothing for all.
  std::deque<Change> pending_;
  Timestamp known_before_ = Timestamp::min();
  std::optional<Timestamp> last_evaluation_;

  std::optional<Journal> journal_;
  EditableGraphs graphs_;
  MakeVersion make_version_;
  std::uint64_t most_bytes_;
  std::unique_ptr<TripleFilter> in_use_;
  bool is_stale_ = true;

  // What differs from that version, while that is little. A feed that states everything again often changes nothing.
  std::unordered_set<std::string> toggled_;
  std::size_t toggled_bytes_ = 0;
};

}  // namespace millrace
