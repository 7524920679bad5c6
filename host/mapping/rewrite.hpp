// Makes a mapping a query over a table of records, which every group of it sees.
#pragma once

#include "host/mapping/fields.hpp"

namespace millrace {

struct RewrittenMapping {
  // The query's first columns are the time, if the mapping binds it, and then these pairs: what a BIND gives to IRI(),
  // and its result.
  std::size_t checked_iris = 0;

  // The table's first column, which tells the rows of one record apart. The fields follow, and then ?ROWNUM.
  algebra::Variable row{};
};

RewrittenMapping rewrite_mapping(algebra::Query& query, const MappedFields& mapped);

}  // namespace millrace
