// Picks for each fact of the KB, or of one window, the last step of a derivation of least height.
//
// Facts are reached level by level from the stated ones, so a step's premises are lower than its conclusion, and no
// derivation has a cycle.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "host/reason/instances.hpp"
#include "host/reason/question.hpp"

namespace millrace {

class Derivations {
 public:
  // A window's are given those of the `kb`, and borrow them. Throws OutOfMemory.
  Derivations(const Rows& stated, Instances instances, const BatchTerms& terms, const Derivations* kb,
              std::uint64_t most_bytes);

  struct Premise {
    Triple fact{};
    const Derivations* source = nullptr;  // These, or the KB's.
  };

  struct Step {
    const Rule* rule = nullptr;
    std::uint32_t instance = 0;
    std::vector<Premise> premises;
  };

  // Nothing for a fact that is stated. It must hold.
  [[nodiscard]] std::optional<Step> step_to(const Triple& fact) const;

  // The first by spelling of those that match, and a derived one if there is any.
  [[nodiscard]] std::optional<Triple> example_of(const Question& question) const;

  [[nodiscard]] bool are_of_kb() const { return kb_ == nullptr; }
  [[nodiscard]] const Instances& instances() const { return instances_; }
  [[nodiscard]] const BatchTerms& terms() const { return terms_; }

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  // An instance. If the KB has all its premises, it holds in a window only by way of one that the window has too.
  struct Reason {
    std::uint32_t instance = none;
    std::uint32_t premise_in_window = none;
  };

  struct Node {
    std::uint32_t height = none;
    Reason reason;
    std::uint32_t first_watch = none;
  };

  // A reason that waits for a fact.
  struct Watch {
    Reason reason;
    std::uint32_t next = none;
  };

  struct HashOfTriple {
    std::size_t operator()(const Triple& triple) const {
      return finish_hash(hash_block(hash_block(0, {triple[0], triple[1]}), {triple[2], 0}));
    }
  };

  void watch_premises(std::uint32_t instance);
  void conclude(Reason reason, std::uint32_t height);
  Node& node_of(const Triple& fact);
  [[nodiscard]] bool holds(const Triple& fact) const;
  [[nodiscard]] bool is_in_kb(const Triple& fact) const { return kb_ != nullptr && kb_->holds(fact); }

  Instances instances_;
  BatchTerms terms_;
  const Derivations* kb_;
  std::uint64_t most_bytes_;
  std::unordered_map<Triple, Node, HashOfTriple> nodes_;

  // These serve only the constructor.
  std::vector<Watch> watches_;
  std::vector<std::uint32_t> missing_;  // For each instance, its premises that have not been reached.
  std::vector<const Node*> reached_;    // By height.
};

}  // namespace millrace
