if(NOT (KILN_WITH_CUDA AND KILN_WITH_AMDGPU AND KILN_WITH_CPU))
  message(STATUS "Not tested, since a back end is switched off: the GPU back ends")
  return()
endif()

# Their own variables, since a check against another release points them elsewhere.
find_path(KILN_TEST_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_path(KILN_TEST_HIP_HEADERS hip/hip_runtime_api.h HINTS /opt/rocm/include)
find_file(KILN_TEST_CUDA_STUB libcuda.so HINTS ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)

add_library(gpu_test_support OBJECT support.cpp)
target_include_directories(gpu_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpu_test_support PUBLIC kiln GTest::gmock)

# What needs neither a compiler nor a stand-in.
kiln_add_test(gpu-backends
  SOURCES absent_test.cpp geometry_test.cpp ${PROJECT_SOURCE_DIR}/backends/gpu/geometry.cpp
  USES gpu_test_support)
if(KILN_TEST_CUDA_STUB)
  set(stub_folder ${CMAKE_CURRENT_BINARY_DIR}/stub)
  file(MAKE_DIRECTORY ${stub_folder})
  file(CREATE_LINK ${KILN_TEST_CUDA_STUB} ${stub_folder}/libcuda.so.1 SYMBOLIC)
endif()
target_compile_definitions(test-gpu-backends PRIVATE KILN_CUDA_STUB_FOLDER="${stub_folder}")

if(KILN_TEST_CUDA_HEADERS)
  kiln_add_test(cuda-declarations SOURCES cuda_declarations_test.cpp)
  target_include_directories(test-cuda-declarations SYSTEM PRIVATE ${KILN_TEST_CUDA_HEADERS})
else()
  kiln_untested(cuda-declarations "cuda.h")
endif()
if(KILN_TEST_HIP_HEADERS)
  kiln_add_test(hip-declarations SOURCES hip_declarations_test.cpp)
  target_include_directories(test-hip-declarations SYSTEM PRIVATE ${KILN_TEST_HIP_HEADERS})
  target_compile_definitions(test-hip-declarations PRIVATE __HIP_PLATFORM_AMD__)
else()
  kiln_untested(hip-declarations "the HIP headers")
endif()

if(NOT KILN_WITH_COMPILER)
  message(STATUS "Not tested, for want of the compiler: the GPU back ends on the stand-ins")
  return()
endif()

add_executable(test-gpu-devices
  dlpack_test.cpp failure_test.cpp fixture.cpp launch_test.cpp open_test.cpp stream_test.cpp)
target_link_libraries(test-gpu-devices PRIVATE gpu_test_support GTest::gtest_main ${CMAKE_DL_LIBS})
target_include_directories(test-gpu-devices SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
target_compile_definitions(test-gpu-devices
                           PRIVATE KILN_GPU_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")

# Deferred, since the stand-ins' folder comes after this one.
function(kiln_add_gpu_device_tests)
  foreach(standin IN ITEMS cuda hip5 hip6)
    if(NOT TARGET standin_${standin})
      kiln_untested(gpu-devices.${standin} "its stand-in")
      continue()
    endif()
    add_dependencies(test-gpu-devices standin_${standin})
    add_test(NAME gpu-devices.${standin} COMMAND test-gpu-devices
             --gtest_filter=$<IF:$<STREQUAL:${standin},cuda>,*,-CudaOnly.*>)
    set(environment KILN_TEST_STANDIN=${standin} KILN_STANDIN_DEVICES=2 KILN_AMDGPU_KEEP_IR=1
                    LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/standins/${standin}
                    KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
    set_tests_properties(gpu-devices.${standin} PROPERTIES
                         TIMEOUT 600 LABELS gpu-devices ENVIRONMENT "${environment}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}/tests CALL kiln_add_gpu_device_tests)
