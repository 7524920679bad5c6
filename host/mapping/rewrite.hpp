// Makes a mapping a query over a table of records, which every group of it sees.
#pragma once

#include "host/mapping/fields.hpp"

namespace millrace {

struct RewrittenMapping {
  // The query's first columns are the time, if the mapping binds it, and then these pairs: what a BIND gives to IRI(),
  // and its result.
  std::size_t checked_iris = 0;

  // The table's first column, which tells the rows of one record apart. The fields follow, then the origins, and then a
  // column for each subquery.
  algebra::Variable row{};

  // The fields that each subquery names. Its column is bound in one row for each combination of their items, so that
  // other arrays do not multiply its aggregates.
  std::vector<std::vector<std::size_t>> subqueries;
};

RewrittenMapping rewrite_mapping(algebra::Query& query, const MappedFields& mapped);

}  // namespace millrace
