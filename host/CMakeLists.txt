add_subdirectory(query)
add_subdirectory(generate)

add_library(millrace_host STATIC
  exec/adaptive_program.cpp
  exec/backends.cpp
  exec/batch_encoder.cpp
  exec/batch_runner.cpp
  exec/result_builder.cpp
  exec/stats.cpp
  node/clients.cpp
  node/event_reader.cpp
  node/explain.cpp
  node/file_guard.cpp
  node/options.cpp
  node/pipeline.cpp
  node/prepared_query.cpp
  node/run.cpp
  node/sequencer.cpp
  node/stream_operator.cpp
  plan/bound_query.cpp
  plan/describe.cpp
  plan/formula.cpp
  plan/join_order.cpp
  plan/lower.cpp
  plan/plan_builder.cpp
  plan/planner.cpp
  plan/scoping.cpp
  plan/support.cpp
  window/aggregator.cpp
  window/time_cutter.cpp
  window/triple_cutter.cpp)
target_link_libraries(millrace_host PUBLIC millrace_query millrace_io)

add_executable(millrace cli/command_line.cpp cli/console.cpp cli/main.cpp cli/values.cpp)
target_compile_definitions(millrace PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
target_include_directories(millrace SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_libraries(millrace PRIVATE millrace_host millrace_generate)
set_target_properties(millrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise.
