# What find_package(kiln) reads. It defines kiln::kiln, kiln::cli and kiln_add_module.
include("${CMAKE_CURRENT_LIST_DIR}/kiln-library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kiln-cli.cmake" OPTIONAL)

if(TARGET kiln::cli)
  include("${CMAKE_CURRENT_LIST_DIR}/KilnAddModule.cmake")
else()
  function(kiln_add_module name)
    message(FATAL_ERROR "kiln_add_module(${name}) needs the kiln program, which is not installed "
                        "with this Kiln. Its Debian package is kiln-tools.")
  endfunction()
endif()
