# millrace_embed(TARGET NAME FILE): the target's sources may include "NAME.inc", which is the file as a string literal.
function(millrace_embed target name file)
  file(READ ${file} content)
  set(folder ${PROJECT_BINARY_DIR}/embedded)
  file(WRITE ${folder}/${name}.draft "R\"embedded(${content})embedded\"\n")
  file(COPY_FILE ${folder}/${name}.draft ${folder}/${name}.inc ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
