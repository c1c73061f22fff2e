# The compiler's Vulkan target, by what its shaders compute.
add_executable(test-vulkan-target
  exact_arithmetic_test.cpp instructions_test.cpp kernels_test.cpp ../../compiler/support.cpp)
target_link_libraries(test-vulkan-target PRIVATE kiln kiln_kernel vulkan_shim GTest::gmock
                                                 GTest::gtest_main)
add_dependencies(test-vulkan-target kiln_cli)
get_filename_component(llvm_tools ${KILN_LLVM_CONFIG} REALPATH)
get_filename_component(llvm_tools ${llvm_tools} DIRECTORY)
target_compile_definitions(test-vulkan-target PRIVATE LLVM_TOOLS="${llvm_tools}"
  KILN_PROGRAM="$<TARGET_FILE:kiln_cli>" KILN_ROOT="${PROJECT_SOURCE_DIR}")
kiln_lavapipe_test(target COMMAND test-vulkan-target)
