// What a query is to reason with, and by what means.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/exec/backends.hpp"
#include "host/reason/profiles.hpp"

namespace millrace {

struct Reasoning {
  Entailment entailment = Entailment::none;
  std::vector<Rule> rules;       // Users'.
  bool stream_schema = false;    // Schema triples in a window count as such.
  std::vector<std::string> why;  // Patterns of the facts whose derivations are to be shown.

  [[nodiscard]] bool is_wanted() const { return entailment != Entailment::none || !rules.empty() || !why.empty(); }
};

struct ReasoningMeans {
  BackendChoice backend = BackendChoice::cpu;
  std::uint64_t memory_bytes = 0;
  unsigned threads = 1;
  bool optimize = true;
  std::function<void(const Error&)> warn;
  std::function<void(const std::string&)> tell;
  std::function<void(const std::string&)> show;  // Takes whole lines.
};

}  // namespace millrace
