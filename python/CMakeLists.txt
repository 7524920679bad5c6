# The Python package. For the tests it is also laid out in this build folder, from where it can be imported.
if(NOT SKBUILD)
  set(Python_EXECUTABLE ${MILLRACE_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_ROOT AND NOT SKBUILD)
  message(STATUS "Building without the Python package: ${Python_EXECUTABLE} has no nanobind")
  return()
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/millrace)
nanobind_add_module(millrace_python NB_SUPPRESS_WARNINGS engine.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(millrace_python PRIVATE Millrace::millrace)
set_target_properties(millrace_python PROPERTIES
  OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/millrace millrace/*.py)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/millrace/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS millrace_python millrace_library LIBRARY DESTINATION millrace NAMELINK_SKIP)
  install(TARGETS millrace DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
