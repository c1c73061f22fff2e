kiln_add_test(cli
  SOURCES build_test.cpp command.cpp graph_test.cpp npy_test.cpp run_test.cpp
  USES kiln_cli_parts)
add_library(other-build-compiler MODULE other_build_compiler.cpp)
set_target_properties(other-build-compiler PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-cli kiln_cli legacy_slots other-build-compiler)
target_compile_definitions(test-cli PRIVATE KILN_PROGRAM="$<TARGET_FILE:kiln_cli>"
                           KILN_OTHER_COMPILER="$<TARGET_FILE:other-build-compiler>"
                           KILN_TVM_LIBRARY="$<TARGET_FILE:legacy_slots>"
                           KILN_TESTS="${PROJECT_SOURCE_DIR}/tests")
