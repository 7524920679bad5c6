add_library(millrace_serve STATIC
  catalog_folder.cpp
  channel.cpp
  channel_files.cpp
  definitions.cpp
  directory.cpp
  durable_kb.cpp
  inbox.cpp
  intake.cpp
  laggards.cpp
  network_view.cpp
  observer.cpp
  pump.cpp
  query.cpp
  query_settings.cpp
  registry.cpp
  result_sender.cpp
  standing_query.cpp
  stream.cpp)
target_link_libraries(millrace_serve PUBLIC millrace_host millrace_http)
set_target_properties(millrace_serve PROPERTIES UNITY_BUILD ${MILLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
