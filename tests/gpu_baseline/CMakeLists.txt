# Kiln's benchmark kernels beside their twins in CUDA C++, and what kiln-bench does on a GPU.
if(NOT TARGET kiln_bench OR NOT KILN_WITH_COMPILER)
  return()
endif()

kiln_add_test(gpu_baseline SOURCES harness_test.cpp registers_test.cpp USES kiln_bench)
if(NOT KILN_NVCC)
  kiln_untested(gpu_baseline.cuda "nvcc")
  return()
endif()

set(here ${CMAKE_CURRENT_BINARY_DIR})
cmake_path(REPLACE_FILENAME KILN_NVCC ptxas OUTPUT_VARIABLE ptxas)
kiln_add_cuda_baseline_file(${here}/twins.ptx kernels.cuh -ptx -arch=sm_90 -w)
target_sources(test-gpu_baseline PRIVATE ${here}/twins.ptx)
set_property(SOURCE registers_test.cpp PROPERTY COMPILE_DEFINITIONS
             KILN_PTXAS="${ptxas}" KILN_TWINS_PTX="${here}/twins.ptx")

# The baseline's own code at the quick sizes, on the stand-in.
cmake_path(GET KILN_NVCC PARENT_PATH toolkit_programs)
find_path(KILN_CUDA_RUNTIME_INCLUDE_DIR cuda_runtime_api.h HINTS ${toolkit_programs}/../include REQUIRED)
kiln_add_cuda_baseline_file(${here}/quick.ptx kernels.cuh -DQUICK_SIZES -ptx -arch=sm_90 -w)
kiln_add_cuda_baseline_file(${here}/quick.o main.cu -DQUICK_SIZES -c -arch=compute_90)
add_executable(cuda-baseline-quick cuda_runtime.cpp ${here}/quick.o ${here}/quick.ptx)
target_include_directories(cuda-baseline-quick SYSTEM PRIVATE ${KILN_CUDA_RUNTIME_INCLUDE_DIR})
target_compile_definitions(cuda-baseline-quick PRIVATE KILN_QUICK_PTX="${here}/quick.ptx")
target_link_libraries(cuda-baseline-quick PRIVATE standin_cuda)
add_dependencies(test-gpu_baseline cuda-baseline-quick)
set_property(SOURCE harness_test.cpp PROPERTY COMPILE_DEFINITIONS KILN_HAS_CUDA_BASELINE)
