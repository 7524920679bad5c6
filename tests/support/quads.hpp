// Statements kept as strings, and compared as RDF compares datasets.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/text/statement.hpp"

namespace millrace::test {

using Quad = std::array<std::string, 4>;  // Subject, predicate, object, graph.

struct QuadCollector : StatementSink {
  void add(const Statement& statement) override;

  // One line a quad, in order, with a space between terms.
  [[nodiscard]] std::string text() const;

  std::vector<Quad> quads;
};

// Whether they are the same set up to the renaming of blank nodes.
bool isomorphic(std::vector<Quad> left, std::vector<Quad> right);

}  // namespace millrace::test
