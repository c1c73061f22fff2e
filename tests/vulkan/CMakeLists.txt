# The Vulkan back end on Mesa's lavapipe, through a shim that turns validation on. See docs/vulkan.md.
if(NOT (KILN_WITH_VULKAN AND KILN_WITH_CPU))
  message(STATUS "Not tested, since a back end is switched off: the Vulkan back end")
  return()
endif()

# If either is missing the tests fail, and say why.
find_file(KILN_TEST_VULKAN_LOADER libvulkan.so.1 HINTS ENV VULKAN_SDK PATHS /usr /usr/local
          PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
find_file(KILN_TEST_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
          PATHS /usr /usr/local PATH_SUFFIXES share/vulkan/icd.d)

set(shim_folder ${PROJECT_BINARY_DIR}/standins/vulkan)
add_library(vulkan_shim SHARED shim/audit.cpp shim/disguise.cpp shim/loader.cpp shim/validation.cpp)
target_include_directories(vulkan_shim PUBLIC ${PROJECT_SOURCE_DIR}
                                              ${PROJECT_SOURCE_DIR}/platform/include)
target_include_directories(vulkan_shim SYSTEM PUBLIC ${KILN_VULKAN_INCLUDE_DIR})
target_link_libraries(vulkan_shim PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(shim/loader.cpp PROPERTIES COMPILE_DEFINITIONS
                            KILN_REAL_VULKAN_LOADER="${KILN_TEST_VULKAN_LOADER}")
set_target_properties(vulkan_shim PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${shim_folder})

# kiln_lavapipe_test(name COMMAND word... [ENVIRONMENT key=value...])
function(kiln_lavapipe_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME vulkan.${name} COMMAND ${arg_COMMAND})
  set(environment KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache
                  MESA_SHADER_CACHE_DIR=${PROJECT_BINARY_DIR}/test-mesa-cache
                  VK_ICD_FILENAMES=${KILN_TEST_LAVAPIPE} NODEVICE_SELECT=1 ${arg_ENVIRONMENT})
  set_tests_properties(vulkan.${name} PROPERTIES TIMEOUT 600 LABELS vulkan
    ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${shim_folder})
endfunction()

add_executable(test-vulkan
  device_test.cpp failure_test.cpp fixture.cpp launch_test.cpp open_test.cpp shim_test.cpp
  ${PROJECT_SOURCE_DIR}/tests/gpu_devices/support.cpp)
target_link_libraries(test-vulkan PRIVATE kiln vulkan_shim GTest::gmock GTest::gtest_main)
target_include_directories(test-vulkan SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
set_source_files_properties(fixture.cpp PROPERTIES COMPILE_DEFINITIONS
                            KILN_VULKAN_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")
kiln_lavapipe_test(backend COMMAND test-vulkan --gtest_filter=-Limits.*)

# The rest spend their time in the driver and the compiler, which a sanitizer cannot see into.
if(NOT KILN_WITH_COMPILER)
  return()
endif()

kiln_lavapipe_test(limits COMMAND test-vulkan --gtest_filter=Limits.*)

add_dependencies(test-conformance vulkan_shim)
set(small KILN_DEVICE=vulkan KILN_CONFORMANCE_SHRINK=10)
kiln_lavapipe_test(conformance.math COMMAND test-conformance --gtest_filter=Math.*
                   ENVIRONMENT ${small})
kiln_lavapipe_test(conformance.rest COMMAND test-conformance --gtest_filter=-Math.*
                   ENVIRONMENT ${small})
kiln_lavapipe_test(conformance.discrete COMMAND test-conformance --gtest_filter=Queue.*:Prints.*
                   ENVIRONMENT ${small} KILN_VULKAN_SHIM=discrete)
if(TARGET mpm2d)
  kiln_lavapipe_test(mpm2d COMMAND mpm2d --device vulkan --particles 1000 --frames 10
                                   --output ${CMAKE_CURRENT_BINARY_DIR}/frames)
  kiln_lavapipe_test(mpm3d COMMAND mpm3d --device vulkan --particles 256 --frames 25
                                   --output ${CMAKE_CURRENT_BINARY_DIR}/mpm3d)
  kiln_lavapipe_test(neighbours COMMAND neighbours --device vulkan --particles 4000
                                        --output ${CMAKE_CURRENT_BINARY_DIR}/neighbours)
  kiln_lavapipe_test(molecules COMMAND molecules --device vulkan --particles 600 --steps 100
                                       --output ${CMAKE_CURRENT_BINARY_DIR}/molecules)
  kiln_lavapipe_test(channel COMMAND channel --device vulkan --size 8)
  kiln_lavapipe_test(poisson COMMAND poisson --device vulkan --size 16)
endif()
add_subdirectory(target)
