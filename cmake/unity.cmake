# Most of a small file's compile time goes to its headers, so the files of a folder are compiled as one. The linter does
# the same, which keeps their private names apart. Folders with inner loops are left as they are.
function(millrace_compile_folders_whole target)
  get_target_property(home ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    if(folder IN_LIST ARGN)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

if(MILLRACE_UNITY)
  millrace_compile_folders_whole(millrace_io dscep jsonld kafka link mqtt state transport)
  millrace_compile_folders_whole(millrace_query query)
  millrace_compile_folders_whole(millrace_spin spin)
  millrace_compile_folders_whole(millrace_host deal diagnose instances mapping network node options plan reason service
    store)
  millrace_compile_folders_whole(millrace cli)
endif()

# A build for a sanitizer has no inner loop to spare.
if(MILLRACE_UNITY AND CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  millrace_compile_folders_whole(millrace_text text)
  millrace_compile_folders_whole(millrace_kb kb)
  millrace_compile_folders_whole(millrace_io jelly read write)
  millrace_compile_folders_whole(millrace_host exec functions window)
endif()
