add_library(millrace_query STATIC
  algebra.cpp clause_stack.cpp duration.cpp expression.cpp parameters.cpp path.cpp printer.cpp sequence_facts.cpp traversal.cpp
  group_builder.cpp query_reader.cpp settle_sequences.cpp step_scopes.cpp solution_modifiers.cpp
  parser.cpp parse_expressions.cpp parse_paths.cpp parse_patterns.cpp parse_rules.cpp parse_sequences.cpp
  parse_parameters.cpp parse_streams.cpp parse_triples.cpp parse_updates.cpp parse_windows.cpp
  term_writer.cpp triple_writer.cpp window_writer.cpp write_clauses.cpp write_expressions.cpp write_patterns.cpp
  write_sequences.cpp
  translate.cpp translate_windows.cpp)
target_link_libraries(millrace_query PUBLIC millrace_text)
