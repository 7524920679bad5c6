add_library(millrace_error STATIC error.cpp)
target_link_libraries(millrace_error PUBLIC fmt::fmt)

add_library(millrace_kernels STATIC cpu_backend.cpp crossover.cpp interruption.cpp kept/flows.cpp memory.cpp)
target_link_libraries(millrace_kernels PUBLIC millrace_error Threads::Threads)
if(MILLRACE_HAS_CUDA)
  target_sources(millrace_kernels PRIVATE
    cuda/backend.cu cuda/survey.cu cuda/trace.cu
    text/quad_writer.cu text/text_memory.cu text/text_reader.cu text/window_encoder.cu)
  target_link_libraries(millrace_kernels PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(millrace_kernels PRIVATE cuda/absent.cpp)
endif()
