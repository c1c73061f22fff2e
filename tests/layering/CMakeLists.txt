kiln_add_test(layering SOURCES layering_test.cpp rules.cpp)
target_compile_definitions(test-layering PRIVATE KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
