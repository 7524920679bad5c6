// Every way in which rules fire in a closed set of facts, each with all the premises that its standard lists.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "host/reason/kb_closure.hpp"
#include "host/reason/rule_program.hpp"

namespace millrace {

// Where an instance of a rule has the terms of its triples.
struct RuleLayout {
  struct Cell {
    TermId constant = unbound;
    std::uint32_t column = 0;  // If there is no constant.
  };
  using Atom = std::array<Cell, 3>;

  const Rule* rule = nullptr;
  std::vector<Atom> premises;
  std::size_t schema_premises = 0;  // So many, from the first, come from the KB alone.
  std::vector<Atom> conclusions;
};

class Instances {
 public:
  Instances(Rows rows, std::span<const RuleLayout> layouts) : rows_(std::move(rows)), layouts_(layouts) {}

  [[nodiscard]] std::uint32_t size() const { return rows_.size; }
  [[nodiscard]] const RuleLayout& layout(std::uint32_t instance) const { return layouts_[rows_.column(0)[instance]]; }

  // Unbound where a BIND has failed.
  [[nodiscard]] Triple filled(const RuleLayout::Atom& atom, std::uint32_t instance) const;
  [[nodiscard]] TermId value_of(algebra::Variable variable, std::uint32_t instance) const;

  // An order that depends neither on the rows' nor on the terms' ids.
  [[nodiscard]] std::strong_ordering compare(std::uint32_t one, std::uint32_t other, const BatchTerms& terms) const;

 private:
  Rows rows_;
  std::span<const RuleLayout> layouts_;
};

class InstanceFinder {
 public:
  // It leaves out contradictions, and rules that do not apply to such facts. The rules were selected with the schema
  // of `kb`. Adds their constants to `terms`.
  InstanceFinder(std::vector<Rule> rules, FactsOf facts, const ClosedKb& kb, Dictionary& terms);

  // Call it once, before find().
  void plan(const Partition& kb);

  // For one evaluation. The result borrows from this. The other arguments are those of RuleProgram::run().
  Instances find(const Rows& closed, Dictionary& new_terms, const Solve& solve) const;

 private:
  std::vector<Rule> rules_;
  std::vector<RuleLayout> layouts_;
  std::optional<RuleProgram> program_;
};

}  // namespace millrace
