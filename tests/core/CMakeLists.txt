if(NOT KILN_WITH_CPU)
  return()
endif()

add_library(core_support STATIC remote_like_device.cpp support.cpp)
target_include_directories(core_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(core_support PUBLIC KILN_CORE_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(core_support PUBLIC kiln GTest::gtest)

kiln_add_test(core
  SOURCES
    argument_test.cpp
    concurrency_test.cpp
    dlpack_test.cpp
    failure_test.cpp
    field_test.cpp
    group_test.cpp
    lifetime_test.cpp
    profiler_test.cpp
    recording_test.cpp
    tensor_test.cpp
    type_of_test.cpp
    variant_test.cpp
  USES core_support nlohmann_json::nlohmann_json)
target_include_directories(test-core SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})

# A program of its own, since it replaces operator new. So do the sanitizers.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()
kiln_add_test(core-allocations SOURCES allocation_test.cpp USES kiln)
target_compile_definitions(test-core-allocations
                           PRIVATE KILN_CORE_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
