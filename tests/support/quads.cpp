#include "tests/support/quads.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace millrace::test {
namespace {

bool is_blank(const std::string& term) { return term.starts_with("_:"); }

// Matches the quads of one side in turn, and backtracks over the renamings that each match implies.
class Matcher {
 public:
  Matcher(std::vector<Quad> left, std::vector<Quad> right) : left_(std::move(left)), right_(std::move(right)) {}

  [[nodiscard]] bool match(std::size_t next, const std::map<std::string, std::string>& renaming) const {
    if (next == left_.size()) return true;
    return std::ranges::any_of(right_, [&](const Quad& candidate) {
      auto extended = renaming;
      return unify(left_[next], candidate, extended) && match(next + 1, extended);
    });
  }

 private:
  static bool unify(const Quad& left, const Quad& right, std::map<std::string, std::string>& renaming) {
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (!is_blank(left[i]) || !is_blank(right[i])) {
        if (left[i] != right[i]) return false;
      } else if (renaming.try_emplace("left" + left[i], right[i]).first->second != right[i] ||
                 renaming.try_emplace("right" + right[i], left[i]).first->second != left[i]) {
        return false;
      }
    }
    return true;
  }

  std::vector<Quad> left_;
  std::vector<Quad> right_;
};

// Leaves the distinct quads that have a blank node, in their order, and returns the others.
std::set<Quad> take_ground(std::vector<Quad>& quads) {
  std::set<Quad> ground;
  std::set<Quad> seen;
  std::vector<Quad> rest;
  for (const Quad& quad : quads) {
    if (std::ranges::none_of(quad, is_blank)) {
      ground.insert(quad);
    } else if (seen.insert(quad).second) {
      rest.push_back(quad);
    }
  }
  quads = std::move(rest);
  return ground;
}

}  // namespace

void QuadCollector::add(const Statement& statement) {
  quads.push_back({std::string(statement.subject), std::string(statement.predicate), std::string(statement.object),
                   std::string(statement.graph)});
}

std::string QuadCollector::text() const {
  std::string lines;
  for (const auto& [subject, predicate, object, graph] : quads) {
    lines.append(subject).append(" ").append(predicate).append(" ").append(object);
    lines.append(graph.empty() ? "" : " ").append(graph).append("\n");
  }
  return lines;
}

bool isomorphic(std::vector<Quad> left, std::vector<Quad> right) {
  if (take_ground(left) != take_ground(right) || left.size() != right.size()) return false;
  return Matcher(std::move(left), std::move(right)).match(0, {});
}

}  // namespace millrace::test
