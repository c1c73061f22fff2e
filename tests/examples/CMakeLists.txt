if(NOT TARGET mpm2d)
  return()
endif()

# example_tests(program case...)
function(example_tests program)
  foreach(case IN LISTS ARGN ITEMS runs absent_device)
    add_test(NAME examples.${program}.${case}
      COMMAND ${CMAKE_COMMAND} -DCASE=${case} -DPROGRAM=$<TARGET_FILE:${program}>
              -DSOURCE=${PROJECT_SOURCE_DIR}/examples/${program}
              -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${program}/${case}
              -P ${CMAKE_CURRENT_SOURCE_DIR}/${program}_test.cmake)
    set_tests_properties(examples.${program}.${case} PROPERTIES TIMEOUT 300 LABELS examples
                         ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  endforeach()
endfunction()

example_tests(mpm2d loses_mass leaks gains_energy)
example_tests(mpm3d loses_mass falls_slowly sinks gains_energy never_activates)
example_tests(neighbours skips_cells drops_pairs drops_a_particle overflows)
example_tests(molecules skips_cells kicks_too_hard forgets_pairs skips_a_barrier)
example_tests(diffusion leaks spreads_slowly)
example_tests(channel forces_too_hard slips)
example_tests(poisson descends_steepest has_a_wrong_stencil)
