add_library(millrace_console STATIC console_files.cpp)
