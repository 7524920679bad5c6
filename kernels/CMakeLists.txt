add_library(millrace_error STATIC error.cpp)
target_link_libraries(millrace_error PUBLIC fmt::fmt)

add_library(millrace_kernels STATIC cpu_backend.cpp kept/flows.cpp memory.cpp)
target_link_libraries(millrace_kernels PUBLIC millrace_error Threads::Threads)
target_sources(millrace_kernels PRIVATE $<IF:$<BOOL:${MILLRACE_HAS_CUDA}>,gpu_backend.cu,no_gpu_backend.cpp>)
