add_library(millrace_console STATIC console_files.cpp)

set(type.css text/css)
set(type.html text/html)
set(type.js text/javascript)
set(type.svg image/svg+xml)

# Each file of page/ becomes a ConsoleFile in console_table.inc.
file(GLOB files CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
set(table "")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  set(path /console/${name})
  if(name STREQUAL "index.html")
    set(path /)
  endif()
  millrace_embed(millrace_console console_${name} ${file})
  string(APPEND table
    "ConsoleFile{\"${path}\", \"${type${extension}}; charset=utf-8\",\n#include \"console_${name}.inc\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/console_table.inc CONTENT "${table}")
