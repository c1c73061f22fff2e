# The peer `opencl`, where the OpenCL headers and loader are installed.
find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS "Without OpenCL, kiln-bench --compare has no baseline for matmul on the CPU.")
  return()
endif()

add_executable(opencl_baseline main.cpp)
target_include_directories(opencl_baseline PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(opencl_baseline PRIVATE OpenCL::OpenCL)
set_target_properties(opencl_baseline PROPERTIES OUTPUT_NAME opencl
                      RUNTIME_OUTPUT_DIRECTORY ${peer_dir})
add_dependencies(baselines opencl_baseline)
