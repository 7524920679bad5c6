// What a rule's body has besides its premises, for people: each FILTER, BIND, VALUES and MINUS.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/reason/rule.hpp"

namespace millrace {

struct Condition {
  std::string text;                       // One line of SPARQL.
  std::set<algebra::Variable> variables;  // Those of it that the premises give a value, or that it binds.
};

std::vector<Condition> conditions_of(const Rule& rule);

}  // namespace millrace
