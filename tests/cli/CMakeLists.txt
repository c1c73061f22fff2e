kiln_add_test(cli
  SOURCES build_test.cpp command.cpp npy_test.cpp run_test.cpp
  USES kiln_cli_parts)
add_dependencies(test-cli kiln_cli)
target_compile_definitions(test-cli PRIVATE KILN_PROGRAM="$<TARGET_FILE:kiln_cli>"
                           KILN_TESTS="${PROJECT_SOURCE_DIR}/tests")
