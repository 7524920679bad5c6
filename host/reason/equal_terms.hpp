// The classes of terms that are owl:sameAs each other in the KB. Rules see one *representative* of each class, and the
// other members come back only in the facts that a query can match.
//
// An equality that is not merged here stays an ordinary fact, for the rules of equality_rules.hpp.
#pragma once

#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/reason/goals.hpp"
#include "kb/dictionary.hpp"
#include "kb/triple.hpp"
#include "kernels/engine.hpp"

namespace millrace {

using Equalities = std::vector<std::pair<TermId, TermId>>;

class EqualTerms {
 public:
  explicit EqualTerms(const Dictionary& terms) : terms_(terms) {}

  // The term will represent its class, so that a rule may name it. Two such terms are never merged.
  void pin(TermId term);

  // Tells whether any class has grown. Literals and rdf:type join none, since they stand for their equals only in some
  // positions.
  bool merge(const Equalities& equalities);

  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] TermId representative(TermId term) const { return term < parents_.size() ? parents_[term] : term; }

  // By representative, which is a member too. A term that is alone has no entry.
  [[nodiscard]] const std::unordered_map<TermId, std::vector<TermId>>& classes() const { return members_; }

  // The kinds of triple that become this kind.
  [[nodiscard]] std::vector<Goal> spellings_of(Goal goal) const;

  // These two work row by row, and keep each row's interval.
  void to_representatives(Rows& triples) const;

  // What the facts about representatives say of the members, as far as one of the patterns matches it. A fact about no
  // class is kept as it is. Throws OutOfMemory.
  [[nodiscard]] Rows to_members(const Rows& facts, std::span<const Triple> patterns, std::uint64_t most_bytes) const;

 private:
  TermId root_of(TermId term);
  [[nodiscard]] bool is_pinned(TermId term) const { return term < pinned_.size() && pinned_[term]; }
  [[nodiscard]] std::span<const TermId> members_of(const TermId& term) const;

  const Dictionary& terms_;
  std::vector<bool> pinned_;
  std::vector<TermId> parents_;  // Between merges, each is a root.
  std::unordered_map<TermId, std::vector<TermId>> members_;
};

}  // namespace millrace
