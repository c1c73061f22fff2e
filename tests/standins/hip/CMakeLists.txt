find_path(KILN_HIP_INCLUDE_DIR hip/hip_runtime_api.h)
if(NOT KILN_HIP_INCLUDE_DIR)
  kiln_untested(standins.hip "the HIP headers")
  return()
endif()

add_library(standin_hip_executor OBJECT code_object.cpp dispatch.cpp fiber.cpp
  float_instructions.cpp host_kernel.cpp lower_calls.cpp lower_memory.cpp segments.cpp)
target_link_libraries(standin_hip_executor PUBLIC standin_common kiln_llvm)
# Every access of a kernel passes through this file.
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_library(standin_hip_calls OBJECT
  device_calls.cpp memory_calls.cpp module_calls.cpp stream_calls.cpp)
target_include_directories(standin_hip_calls SYSTEM PUBLIC ${KILN_HIP_INCLUDE_DIR})
# Without the header's overloads, each name has one type to check its definition against.
target_compile_definitions(standin_hip_calls PUBLIC
  __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
target_link_libraries(standin_hip_calls PUBLIC standin_common)

foreach(major IN ITEMS 5 6)
  kiln_standin_library(standin_hip${major} hip${major} amdhip64 ${major} hip${major}.cpp)
  target_link_libraries(standin_hip${major} PRIVATE standin_hip_calls standin_hip_executor)
endforeach()

if(KILN_WITH_AMDGPU)
  add_subdirectory(tests)
endif()
