add_library(millrace_error STATIC error.cpp)
target_link_libraries(millrace_error PUBLIC fmt::fmt)
