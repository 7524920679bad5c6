// Kinds of triple, told by the spellings of their predicate and object. They describe a partition outside any
// dictionary.
#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>

namespace millrace {

// An empty term stands for any. Blank nodes have other labels in each run, so they all count as the one term `_:`.
struct TripleKind {
  std::string predicate;
  std::string object;

  static TripleKind of(std::string_view predicate, std::string_view object) {
    if (predicate.empty()) return {};
    return {std::string(predicate), std::string(object.starts_with("_:") ? "_:" : object)};
  }

  // For people. It must have a predicate.
  [[nodiscard]] std::string pattern() const {
    if (object == "_:") return "?s " + predicate + " []";
    return "?s " + predicate + ' ' + (object.empty() ? "?o" : object);
  }

  auto operator<=>(const TripleKind&) const = default;
};

class TripleKinds {
 public:
  static TripleKinds everything() {
    TripleKinds kinds;
    kinds.add(TripleKind{});
    return kinds;
  }

  [[nodiscard]] const std::set<TripleKind>& all() const { return kinds_; }

  // Rules may ask for a predicate that is no IRI, but no file has one.
  void add(const TripleKind& kind) {
    if (kind.predicate.empty() || kind.predicate.starts_with('<')) kinds_.insert(kind);
  }

  void add(const TripleKinds& other) { kinds_.insert(other.kinds_.begin(), other.kinds_.end()); }

  // Whether every triple of that kind is of one of these.
  [[nodiscard]] bool covers(const TripleKind& kind) const {
    return kinds_.contains({}) || kinds_.contains({kind.predicate}) || kinds_.contains(kind);
  }

  // Whether some are. It must have a predicate.
  [[nodiscard]] bool overlaps(const TripleKind& kind) const {
    const auto next = kinds_.lower_bound(kind);
    return covers(kind) || (kind.object.empty() && next != kinds_.end() && next->predicate == kind.predicate);
  }

 private:
  std::set<TripleKind> kinds_;
};

}  // namespace millrace
