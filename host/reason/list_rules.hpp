// The rules of OWL 2 RL that read a list, written out for the lists that a schema has.
#pragma once

#include <vector>

#include "host/reason/rule.hpp"
#include "host/reason/schema.hpp"

namespace millrace {

// The triples that they are made from.
void add_list_goals(Goals& goals, Dictionary& terms);

// Whether a predicate is one of OWL's whose object is a list.
bool has_list(std::string_view predicate);

// The one axiom of a rule that concludes facts is the triple with its list.
std::vector<Rule> list_rules(const Schema& schema, const Dictionary& terms);

}  // namespace millrace
