add_library(millrace_http STATIC conversation.cpp message.cpp push.cpp server.cpp tls.cpp wire.cpp)
target_link_libraries(millrace_http PUBLIC millrace_text PRIVATE Boost::headers)
millrace_load_late(millrace_http SSL)
# Beast is slow to compile, and its time at work goes to the kernel. Asio's fences are for atomics that it does not use.
target_compile_options(millrace_http PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
set_target_properties(millrace_http PROPERTIES UNITY_BUILD ${MILLRACE_UNITY})
