// The KB's triples about classes and properties, on the host, where they are compiled into rules.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/reason/goals.hpp"
#include "kb/dictionary.hpp"
#include "kb/triple.hpp"
#include "kernels/engine.hpp"

namespace millrace {

inline std::string owl(std::string_view name) { return "<http://www.w3.org/2002/07/owl#" + std::string(name) + '>'; }

// A cardinality of 0 or 1 as that integer, however it is written. Any other term as it is.
TermId plain_cardinality(TermId written, Dictionary& terms);

class Schema {
 public:
  // Takes the triples that `kinds` covers, and tells whether any is new. Cardinalities become plain.
  bool add(const Rows& triples, const Goals& kinds, Dictionary& terms);

  // The subject and the object may be unbound. If both are given, the object is not checked.
  [[nodiscard]] std::span<const Triple> find(TermId subject, TermId predicate, TermId object) const;

  // Its items, and the triples that say so. Both are empty unless it is a well-formed list.
  [[nodiscard]] std::vector<TermId> list(TermId head) const;
  [[nodiscard]] std::vector<Triple> list_triples(TermId head) const;

 private:
  std::vector<Triple> by_subject_;  // Both go by predicate first.
  std::vector<Triple> by_object_;
  TermId first_ = unbound;
  TermId rest_ = unbound;
  TermId nil_ = unbound;
};

}  // namespace millrace
