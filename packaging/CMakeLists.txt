# What `cmake --install` puts where, and the packages that `cpack` makes of that.
include(CMakePackageConfigHelpers)

set(made ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT millrace.1.gz millrace.bash _millrace millrace.fish
  COMMAND $<TARGET_FILE:millrace> manual > millrace.1
  COMMAND gzip --force --best --no-name millrace.1
  COMMAND $<TARGET_FILE:millrace> completions bash > millrace.bash
  COMMAND $<TARGET_FILE:millrace> completions zsh > _millrace
  COMMAND $<TARGET_FILE:millrace> completions fish > millrace.fish
  DEPENDS millrace)
add_custom_target(millrace_installed ALL DEPENDS millrace.1.gz millrace_library)

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(TARGETS millrace)
install(FILES ${made}/millrace.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/millrace.bash DESTINATION ${share}/bash-completion/completions RENAME millrace)
install(FILES ${made}/millrace.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES ${made}/_millrace DESTINATION ${share}/zsh/site-functions COMPONENT outside_debian)
install(FILES millrace.service DESTINATION lib/systemd/system)
install(FILES ../LICENSE ../README.md DESTINATION ${share}/doc/millrace)
install(DIRECTORY ../docs ../examples DESTINATION ${share}/doc/millrace USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN data EXCLUDE)

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/Millrace)
install(TARGETS millrace_library EXPORT Millrace)
install(DIRECTORY ../api/include/ TYPE INCLUDE)
install(EXPORT Millrace NAMESPACE Millrace:: FILE MillraceConfig.cmake DESTINATION ${config})
write_basic_package_version_file(MillraceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${made}/MillraceConfigVersion.cmake DESTINATION ${config})

set(only_debian COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES debian/default DESTINATION /etc/default RENAME millrace ${only_debian})
install(FILES ${made}/_millrace DESTINATION ${share}/zsh/vendor-completions ${only_debian})
install(FILES ../LICENSE DESTINATION ${share}/doc/millrace RENAME copyright ${only_debian})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME millrace)
set(CPACK_PACKAGE_CONTACT "The Millrace maintainers" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "Millrace answers continuous SPARQL queries over streams of RDF, CSV or JSON,
joined with a knowledge base. This package has the program, a systemd unit
for its server, and the C++ library with its header.")
set(CPACK_PACKAGE_FILE_NAME millrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/debian/cpack.cmake)
set(CPACK_MILLRACE_BUILD_DIR ${PROJECT_BINARY_DIR})
get_property(CPACK_MILLRACE_LATE_LIBRARIES GLOBAL PROPERTY MILLRACE_LATE_LIBRARIES)
include(CPack)
