# Installs a prefix that can be moved: nothing in it names an absolute path.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)

install(TARGETS kiln EXPORT kiln-library
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT dev
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
file(GLOB public_headers LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/*/include/kiln
     ${PROJECT_SOURCE_DIR}/bindings/c/include/kiln)
install(DIRECTORY ${public_headers} TYPE INCLUDE COMPONENT dev
        FILES_MATCHING PATTERN *.hpp PATTERN *.h)

# Nothing links to the compiler: libkiln loads it from its own folder.
if(TARGET kiln_compiler)
  set_target_properties(kiln_compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS kiln_compiler LIBRARY COMPONENT compiler NAMELINK_SKIP)
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET kiln_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS kiln_cli EXPORT kiln-cli RUNTIME COMPONENT tool)

# Each export goes with its own files, so that find_package works without the tool's package.
install(EXPORT kiln-library NAMESPACE kiln:: DESTINATION ${package_dir} COMPONENT dev)
install(EXPORT kiln-cli NAMESPACE kiln:: DESTINATION ${package_dir} COMPONENT tool)
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/kiln-config.cmake cmake/KilnAddModule.cmake
              ${PROJECT_BINARY_DIR}/kiln-config-version.cmake
        DESTINATION ${package_dir} COMPONENT dev)

set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)
