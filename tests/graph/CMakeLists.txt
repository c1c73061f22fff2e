if(NOT KILN_WITH_CPU)
  return()
endif()

kiln_add_test(graph SOURCES params_test.cpp reading_test.cpp running_test.cpp samples_test.cpp
                    USES core_support)

# Other projects' files, which are not copied into this one.
set(KILN_TVM_SAMPLES "$ENV{KILN_TVM_SAMPLES}"
    CACHE PATH "A folder with the graphs magic_wand and two_outputs, for more tests")
target_compile_definitions(test-graph PRIVATE KILN_TVM_SAMPLES="${KILN_TVM_SAMPLES}")
