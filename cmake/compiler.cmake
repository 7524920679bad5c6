# Language level, optimisation and warnings, for every target.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The libraries also go into shared ones, for C++ and for Python, which export only their API.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include_directories(${PROJECT_SOURCE_DIR})

# A fused multiply-add would round differently from one back end to the other.
set(millrace_flags -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(MILLRACE_WERROR)
  list(APPEND millrace_flags -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND millrace_flags -Wno-restrict)  # False alarms inside std::string: GCC bug 105329.
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${millrace_flags}>")
