add_library(millrace_query STATIC
  algebra.cpp duration.cpp expression.cpp printer.cpp
  group_builder.cpp query_reader.cpp solution_modifiers.cpp
  parser.cpp parse_expressions.cpp parse_patterns.cpp parse_streams.cpp parse_triples.cpp)
target_link_libraries(millrace_query PUBLIC millrace_text)
