target_sources(millrace_host PRIVATE
  closure.cpp
  equal_terms.cpp
  equality_rules.cpp
  fact_rows.cpp
  kb_closure.cpp
  list_rules.cpp
  profiles.cpp
  reasoner.cpp
  reports.cpp
  rule.cpp
  rule_book.cpp
  rule_program.cpp
  schema.cpp
  selection.cpp
  shared_keys.cpp
  strata.cpp
)
