# One program, run once on each expected device. A device that cannot be opened fails every test.
set(KILN_CONFORMANCE_DEVICES cpu CACHE STRING "The devices that the conformance suite expects")

add_library(conformance_support OBJECT math_error.cpp modules.cpp)
target_include_directories(conformance_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(conformance_support PRIVATE
  KILN_CONFORMANCE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(conformance_support PUBLIC kiln kiln_kernel)

add_executable(test-conformance
  algorithms_test.cpp atomics_test.cpp failures_test.cpp field_model.cpp field_model_test.cpp fields_test.cpp
  graphs_test.cpp groups_test.cpp language_test.cpp linear_algebra_test.cpp math_test.cpp
  module_files_test.cpp queue_test.cpp random_test.cpp reductions_test.cpp views_test.cpp)
target_link_libraries(test-conformance PRIVATE conformance_support GTest::gmock GTest::gtest_main)

foreach(device IN LISTS KILN_CONFORMANCE_DEVICES)
  gtest_discover_tests(test-conformance TEST_PREFIX conformance.${device}.
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS conformance
               ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache
               ENVIRONMENT_MODIFICATION KILN_DEVICE=set:${device})
endforeach()

# Prints the table of docs/math.md.
add_executable(kiln-math-error math_error_main.cpp)
target_link_libraries(kiln-math-error PRIVATE conformance_support)
