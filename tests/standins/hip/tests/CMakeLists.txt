kiln_add_test(hip-executor SOURCES executor_test.cpp USES standin_hip_executor standin_common)

add_executable(test-hip-standin code_object_test.cpp planted_test.cpp runtime_test.cpp support.cpp)
target_include_directories(test-hip-standin PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(test-hip-standin SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
target_compile_definitions(test-hip-standin PRIVATE
  __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
target_link_libraries(test-hip-standin PRIVATE
  kiln kiln_kernel kiln_llvm GTest::gmock GTest::gtest_main)
add_dependencies(test-hip-standin standin_hip5 standin_hip6)

# One chip of each wave width. ci/checks/amd-chips runs the others.
set(majors 5 6)
set(chips gfx90a gfx1100)
foreach(major chip IN ZIP_LISTS majors chips)
  set(hip hip${major})
  set(settings KILN_STANDIN_CHIP=${chip} KILN_AMDGPU_KEEP_IR=1)
  kiln_standin_test(${hip}.planted_bugs ${hip} COMMAND test-hip-standin
                    ENVIRONMENT ${settings} KILN_STANDIN_DEVICES=2)
  kiln_standin_conformance(${hip}.conformance.math ${hip} amdgpu "Math.*" ${settings})
  kiln_standin_conformance(${hip}.conformance.rest ${hip} amdgpu "-Math.*" ${settings})
  if(TARGET mpm2d)
    kiln_standin_test(${hip}.mpm2d ${hip} ENVIRONMENT ${settings}
      COMMAND mpm2d --device amdgpu --particles 256 --frames 10 --output ${hip}-frames)
    kiln_standin_test(${hip}.mpm3d ${hip} ENVIRONMENT ${settings}
      COMMAND mpm3d --device amdgpu --particles 256 --frames 5 --output ${hip}-frames)
    kiln_standin_test(${hip}.neighbours ${hip} ENVIRONMENT ${settings}
      COMMAND neighbours --device amdgpu --particles 4000 --output ${hip}-frames)
    kiln_standin_test(${hip}.molecules ${hip} ENVIRONMENT ${settings}
      COMMAND molecules --device amdgpu --particles 256 --steps 3 --output ${hip}-frames)
    kiln_standin_test(${hip}.channel ${hip} ENVIRONMENT ${settings}
      COMMAND channel --device amdgpu --size 8)
    kiln_standin_test(${hip}.poisson ${hip} ENVIRONMENT ${settings}
      COMMAND poisson --device amdgpu --size 16)
  endif()
endforeach()
