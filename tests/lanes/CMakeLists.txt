if(NOT KILN_WITH_COMPILER OR NOT KILN_WITH_CPU)
  return()
endif()

kiln_add_test(lanes SOURCES choice_test.cpp effects_test.cpp exactness_test.cpp USES kiln kiln_kernel)
target_compile_definitions(test-lanes PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_compile_options(test-lanes PRIVATE -ffp-contract=off)
