if(NOT KILN_WITH_COMPILER OR NOT KILN_WITH_CPU)
  return()
endif()

kiln_add_test(cpu_math SOURCES math_test.cpp USES kiln)
