# The outside project compiles kernels and runs them on the CPU.
if(NOT (KILN_INSTALL AND KILN_WITH_COMPILER AND KILN_WITH_CPU))
  return()
endif()

add_test(NAME install.AMovedPrefixServesAnOutsideProject
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_move.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install.AMovedPrefixServesAnOutsideProject PROPERTIES
                     TIMEOUT 600 LABELS install ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
