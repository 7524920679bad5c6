# CPack reads this for each kind of package that it makes.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS
  ${CPACK_MILLRACE_BUILD_DIR} Millrace Unspecified /
  ${CPACK_MILLRACE_BUILD_DIR} Millrace debian /)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(name conffiles postinst prerm postrm triggers)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/${name})
endforeach()

# dpkg-shlibdeps cannot see the libraries that are loaded late.
set(late)
foreach(library IN LISTS CPACK_MILLRACE_LATE_LIBRARIES)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner)
  if(NOT owner MATCHES "^([^:, ]+)")
    message(FATAL_ERROR "No Debian package has ${library}, so the .deb cannot depend on it")
  endif()
  list(APPEND late ${CMAKE_MATCH_1})
endforeach()
list(REMOVE_DUPLICATES late)
list(JOIN late ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
