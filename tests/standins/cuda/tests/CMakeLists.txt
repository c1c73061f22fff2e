add_executable(test-standin-cuda driver_test.cpp interpreter_test.cpp planted_test.cpp support.cpp)
target_include_directories(test-standin-cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(test-standin-cuda SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
target_link_libraries(test-standin-cuda PRIVATE kiln GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(test-standin-cuda standin_cuda)
foreach(suite IN ITEMS Driver Interpreter Planted)
  kiln_standin_test(cuda.${suite} cuda COMMAND test-standin-cuda --gtest_filter=${suite}.*)
endforeach()

kiln_standin_conformance(cuda.conformance.sm_90 cuda cuda *)
# The oldest chip on the oldest driver that has it, and the newest chip, in other orders of threads.
kiln_standin_conformance(cuda.conformance.sm_75 cuda cuda Atomics*:Reductions*:Failures*
  KILN_STANDIN_CHIP=sm_75 KILN_STANDIN_DRIVER_VERSION=11000 KILN_STANDIN_SEED=2)
kiln_standin_conformance(cuda.conformance.sm_120 cuda cuda Reductions*:LinearAlgebra*
  KILN_STANDIN_CHIP=sm_120 KILN_STANDIN_SEED=3)

find_file(KILN_NEUTRAL_NVPTX_MATH nvptx64--.bc PATHS /usr/lib/clc /usr/lib64/clc /usr/share/clc)
if(KILN_NEUTRAL_NVPTX_MATH)
  kiln_standin_conformance(cuda.conformance.neutral_math cuda cuda Math*
    KILN_CUDA_MATH=${KILN_NEUTRAL_NVPTX_MATH})
else()
  kiln_untested(standins.cuda.conformance.neutral_math "libclc")
endif()

if(TARGET mpm2d)
  kiln_standin_test(cuda.mpm2d cuda COMMAND mpm2d --device cuda --particles 256 --frames 10
                                            --output ${CMAKE_CURRENT_BINARY_DIR}/frames)
  kiln_standin_test(cuda.mpm3d cuda COMMAND mpm3d --device cuda --particles 256 --frames 5
                                            --output ${CMAKE_CURRENT_BINARY_DIR}/mpm3d)
  kiln_standin_test(cuda.neighbours cuda COMMAND neighbours --device cuda --particles 4000
                                                 --output ${CMAKE_CURRENT_BINARY_DIR}/neighbours)
  kiln_standin_test(cuda.molecules cuda COMMAND molecules --device cuda --particles 256 --steps 3
                                                --output ${CMAKE_CURRENT_BINARY_DIR}/molecules)
  kiln_standin_test(cuda.channel cuda COMMAND channel --device cuda --size 8)
  kiln_standin_test(cuda.poisson cuda COMMAND poisson --device cuda --size 16)
endif()
