add_library(millrace_routes STATIC
  access.cpp
  call.cpp
  follow.cpp
  metrics.cpp
  query_routes.cpp
  router.cpp
  serve.cpp
  sparql_routes.cpp
  status_routes.cpp
  stream_description.cpp
  stream_routes.cpp
  template_routes.cpp)
target_link_libraries(millrace_routes PUBLIC millrace_serve
  PRIVATE millrace_console nlohmann_json::nlohmann_json PkgConfig::MD)
target_compile_definitions(millrace_routes PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
target_compile_options(millrace_routes PRIVATE -O1)  # JSON is slow to optimise, and no event passes through it.
set_target_properties(millrace_routes PROPERTIES UNITY_BUILD ${MILLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
millrace_embed(millrace_routes openapi ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
