# Seeded random kernels. See docs/random-kernels.md.
if(NOT (KILN_WITH_COMPILER AND KILN_WITH_CPU))
  message(STATUS "Not built, for want of the compiler or the CPU back end: the random kernels")
  return()
endif()
find_package(CLI11 REQUIRED)

add_library(random_kernels_process OBJECT ${PROJECT_SOURCE_DIR}/benchmarks/process.cpp)
target_include_directories(random_kernels_process PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(random_kernels_process PUBLIC fmt::fmt)

add_library(random_kernels STATIC
  campaign.cpp compare.cpp device_runner.cpp draft.cpp expressions.cpp host_runner.cpp numbers.cpp
  random_kernel.cpp statements.cpp)
target_link_libraries(random_kernels PUBLIC kiln kiln_kernel random_kernels_process ${CMAKE_DL_LIBS})
set_source_files_properties(host_runner.cpp PROPERTIES COMPILE_DEFINITIONS
  "KILN_HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\";KILN_KERNEL_HEADERS=\"${PROJECT_SOURCE_DIR}/kernel/include\"")

add_executable(kiln-random-kernels main.cpp)
target_link_libraries(kiln-random-kernels PRIVATE random_kernels CLI11::CLI11)

add_executable(kiln-validate-spirv validate_spirv.cpp)
target_link_libraries(kiln-validate-spirv PRIVATE kiln_image kiln_platform random_kernels_process)

kiln_add_test(random-kernels SOURCES planted_test.cpp USES random_kernels)

# kiln_random_kernels(name first count option... [ENVIRONMENT key=value...])
function(kiln_random_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ENVIRONMENT")
  add_test(NAME random-kernels.${name} COMMAND kiln-random-kernels ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(random-kernels.${name} PROPERTIES TIMEOUT 600 LABELS random-kernels
                       ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

kiln_random_kernels(cpu 0 20 --device cpu)
kiln_random_kernels(lanes 400 24 --device cpu --lanes 4,8,16 --vectorised 70)

# Deferred, since the folders of the stand-ins and the shim come after this one.
function(kiln_add_gpu_random_kernels)
  set(standins ${PROJECT_BINARY_DIR}/standins)
  if(KILN_WITH_CUDA AND TARGET standin_cuda)
    kiln_random_kernels(cuda 100 11 --device cuda ENVIRONMENT LD_LIBRARY_PATH=${standins}/cuda)
  endif()
  if(KILN_WITH_AMDGPU AND TARGET standin_hip6)
    kiln_random_kernels(hip6 200 11 --device amdgpu
                        ENVIRONMENT LD_LIBRARY_PATH=${standins}/hip6 KILN_AMDGPU_KEEP_IR=1)
  endif()
  if(TARGET vulkan_shim)
    kiln_lavapipe_test(random-kernels COMMAND kiln-random-kernels 300 30 --device vulkan)
    kiln_lavapipe_test(random-kernels.plain COMMAND kiln-random-kernels 330 12 --device vulkan
                       ENVIRONMENT KILN_VULKAN_SHIM=plain)
  endif()
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}/tests CALL kiln_add_gpu_random_kernels)
