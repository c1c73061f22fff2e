if(KILN_WITH_CPU)
  kiln_add_test(packed SOURCES function_test.cpp kernel_test.cpp value_test.cpp USES core_support)
endif()
