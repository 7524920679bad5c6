target_sources(millrace_host PRIVATE
  fields.cpp
  mapped_sources.cpp
  mapping.cpp
  origin.cpp
  record_mapper.cpp
  rewrite.cpp)
target_link_libraries(millrace_host PUBLIC millrace_records)
