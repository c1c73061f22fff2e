# The peers `copy` and `stable-sort`, where GCC has OpenMP. Like the others, they have their own flags.
probe_openmp(g++ macros)
if(NOT macros)
  return()
endif()
add_custom_command(
  OUTPUT ${peer_dir}/stdlib
  COMMAND g++ ${openmp_flags} -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp
          -o ${peer_dir}/stdlib
  DEPENDS main.cpp ../algorithm_problem.hpp ../peer_program.hpp ../problem.hpp
  VERBATIM)
add_custom_target(stdlib_baseline DEPENDS ${peer_dir}/stdlib)
add_dependencies(baselines stdlib_baseline)
