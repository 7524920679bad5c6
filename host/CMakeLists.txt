add_subdirectory(query)
add_subdirectory(spin)
add_subdirectory(generate)

add_library(millrace_host STATIC)
add_subdirectory(deal)
add_subdirectory(diagnose)
add_subdirectory(exec)
add_subdirectory(functions)
add_subdirectory(instances)
add_subdirectory(mapping)
add_subdirectory(network)
add_subdirectory(node)
add_subdirectory(options)
add_subdirectory(plan)
add_subdirectory(reason)
add_subdirectory(service)
add_subdirectory(store)
add_subdirectory(window)
target_link_libraries(millrace_host PUBLIC millrace_query millrace_spin millrace_io)

add_subdirectory(console)
add_subdirectory(serve)
add_subdirectory(routes)

add_executable(millrace
  cli/client_commands.cpp
  cli/command_line.cpp
  cli/console.cpp
  cli/convert_command.cpp
  cli/doctor_command.cpp
  cli/explain_command.cpp
  cli/generate_command.cpp
  cli/http_options.cpp
  cli/kb_commands.cpp
  cli/large_blocks.cpp
  cli/main.cpp
  cli/manual_commands.cpp
  cli/network_file.cpp
  cli/node_command.cpp
  cli/process.cpp
  cli/query_command.cpp
  cli/run_command.cpp
  cli/serve_command.cpp
  cli/toml_file.cpp
  cli/translate_command.cpp
)
target_compile_definitions(millrace PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
target_include_directories(millrace SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
target_link_libraries(millrace PRIVATE millrace_routes millrace_generate)
set_target_properties(millrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(cli/command_line.cpp cli/toml_file.cpp
  PROPERTIES COMPILE_OPTIONS -O1)  # Their parsers are slow to optimise.
set_source_files_properties(cli/large_blocks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It replaces `new`.
