if(NOT TARGET mpm2d)
  return()
endif()

foreach(case runs loses_mass leaks gains_energy absent_device)
  add_test(NAME examples.mpm2d.${case}
    COMMAND ${CMAKE_COMMAND} -DCASE=${case} -DPROGRAM=$<TARGET_FILE:mpm2d>
            -DSOURCE=${PROJECT_SOURCE_DIR}/examples/mpm2d -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${case}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/mpm2d_test.cmake)
  set_tests_properties(examples.mpm2d.${case} PROPERTIES TIMEOUT 300 LABELS examples
                       ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
