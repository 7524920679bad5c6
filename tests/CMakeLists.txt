find_package(GTest)
if(NOT GTest_FOUND)
  message(STATUS "GoogleTest was not found, so the tests are not built")
  return()
endif()

# millrace_test(NAME SOURCES file... LIBRARIES target...) is one GoogleTest program.
function(millrace_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O1)  # Tests compile faster, and the code under test is optimised anyway.
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_subdirectory(support)
add_subdirectory(io/text)
add_subdirectory(host/query)
add_subdirectory(fuzz)
add_subdirectory(host/window)

millrace_test(engine_test
  SOURCES
    host/node/sequencer_test.cpp
    host/plan/planner_test.cpp
    host/service/answer_cache_test.cpp
    io/link/simulation_test.cpp
    io/read/json_results_test.cpp
    io/read/line_source_test.cpp
    io/state/state_test.cpp
    io/transport/http_test.cpp
    kernels/crossover_test.cpp
    kernels/memory_test.cpp
    kernels/values_test.cpp
  LIBRARIES millrace_host millrace_test_support)

millrace_test(kb_test SOURCES kb/dictionary_test.cpp kb/snapshot_test.cpp LIBRARIES millrace_kb millrace_test_support)
target_compile_definitions(kb_test PRIVATE MILLRACE_SNAPSHOTS="${PROJECT_SOURCE_DIR}/tests/snapshots")

millrace_test(store_test SOURCES host/store/kb_store_test.cpp LIBRARIES millrace_host millrace_test_support)
