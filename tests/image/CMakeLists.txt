kiln_add_test(image SOURCES module_file_test.cpp USES kiln_image kiln_platform)
target_compile_definitions(test-image PRIVATE KILN_FILES="${CMAKE_CURRENT_SOURCE_DIR}/files")
