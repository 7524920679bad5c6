cmake_minimum_required(VERSION 3.22)
project(Millrace VERSION 0.1.0 DESCRIPTION "A GPU-accelerated RDF stream reasoner" LANGUAGES CXX)

option(MILLRACE_CUDA "Build the CUDA back end where the toolkit is found" ON)
option(MILLRACE_TESTS "Build the tests where GoogleTest is found" ON)
option(MILLRACE_UNITY "Compile most folders as one file each, which shortens a first build" ON)
option(MILLRACE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/compiler.cmake)
include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(kernels)
add_subdirectory(kb)
add_subdirectory(io)
add_subdirectory(host)
add_subdirectory(api)
include(cmake/unity.cmake)

include(GNUInstallDirs)
install(TARGETS millrace)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

if(MILLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
