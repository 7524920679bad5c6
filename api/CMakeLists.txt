# The one library that other programs link. Its header is the only one that is installed.
add_library(millrace_library SHARED exchange.cpp job.cpp query.cpp result.cpp run.cpp)
add_library(Millrace::millrace ALIAS millrace_library)
target_compile_definitions(millrace_library PRIVATE MILLRACE_BUILDS_LIBRARY MILLRACE_VERSION="${PROJECT_VERSION}")
target_compile_features(millrace_library INTERFACE cxx_std_17)
target_include_directories(millrace_library INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(millrace_library PRIVATE millrace_host)
target_link_options(millrace_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(millrace_library PROPERTIES
  OUTPUT_NAME millrace
  EXPORT_NAME millrace
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  UNITY_BUILD ${MILLRACE_UNITY})
