add_library(millrace_kb STATIC dictionary.cpp knowledge_base.cpp statistics.cpp)
target_link_libraries(millrace_kb PUBLIC millrace_kernels)
