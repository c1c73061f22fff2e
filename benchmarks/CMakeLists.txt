find_package(CLI11 REQUIRED)

foreach(name arrays extra matmul mpm sparse)
  file(READ kernels/${name}.cpp ${name}_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/${name}.cpp)
endforeach()
configure_file(kernel_sources.cpp.in kernel_sources.cpp @ONLY)

# A library, so that tests can run the harness on devices of their own.
add_library(kiln_bench STATIC
  algorithm_workloads.cpp
  baseline.cpp
  calls.cpp
  duels.cpp
  extra_inputs.cpp
  extra_references.cpp
  extra_workloads.cpp
  harness.cpp
  link.cpp
  modules.cpp
  options.cpp
  peers.cpp
  process.cpp
  ratios.cpp
  references.cpp
  report.cpp
  results.cpp
  scaling.cpp
  sparse.cpp
  stand_in.cpp
  startup.cpp
  workloads.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.cpp)
target_include_directories(kiln_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_bench PUBLIC kiln::kiln fmt::fmt
                                 PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing in these is timed, and unoptimised they build several times faster.
set_source_files_properties(options.cpp ratios.cpp report.cpp results.cpp scaling.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

add_executable(kiln-bench main.cpp)
target_link_libraries(kiln-bench PRIVATE kiln_bench)

include(Baselines.cmake)
add_subdirectory(cuda)
add_subdirectory(glsl)
add_subdirectory(opencl)
add_subdirectory(stdlib)
add_dependencies(kiln-bench baselines)

if(TARGET kiln_js)
  add_subdirectory(js)
endif()
