add_library(millrace_kb STATIC
  atomic_file.cpp
  dictionary.cpp
  editable_graphs.cpp
  knowledge_base.cpp
  mapped_file.cpp
  snapshot.cpp
  snapshot_format.cpp
  snapshot_writer.cpp
  statistics.cpp)
target_link_libraries(millrace_kb PUBLIC millrace_kernels PRIVATE PkgConfig::ZSTD ZLIB::ZLIB)
