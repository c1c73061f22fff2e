add_library(platform-fixture MODULE fixture.cpp)
set_target_properties(platform-fixture PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

kiln_add_test(platform
  SOURCES library_test.cpp ranks_test.cpp resources_test.cpp thread_test.cpp
  USES kiln_platform)
target_compile_definitions(test-platform PRIVATE FIXTURE="$<TARGET_FILE:platform-fixture>")
add_dependencies(test-platform platform-fixture)
