find_package(GTest REQUIRED)
include(GoogleTest)

# With KILN_WITH_COMPILER=OFF, tests that compile kernels need KILN_COMPILER_LIBRARY to name the
# compiler of a full build, as in ci/sanitize.

# Tests spend their time in the library, and unoptimised they build several times faster.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

set(KILN_TVM_PYTHON ${PROJECT_SOURCE_DIR}/build/tvm-venv/bin/python
    CACHE FILEPATH "A Python that has apache-tvm, which ci/test installs")

# kiln_add_test(name SOURCES file... USES target... [PROPERTIES key value...])
# A GoogleTest program, build/bin/test-<name>, each of whose tests CTest runs in its own process.
function(kiln_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PROPERTIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(test-${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(test-${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS ${name}
               ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache ${arg_PROPERTIES})
endfunction()

# kiln_untested(name need)
# A test that CTest's summary lists as skipped, with what this machine lacks in its name.
function(kiln_untested name need)
  string(MAKE_C_IDENTIFIER "${need}" tail)
  add_test(NAME ${name}.not_tested_without_${tail} COMMAND sh -c "exit 77")
  set_tests_properties(${name}.not_tested_without_${tail} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
