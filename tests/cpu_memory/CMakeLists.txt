if(NOT KILN_WITH_CPU)
  return()
endif()

kiln_add_test(cpu_memory SOURCES scatter_test.cpp traversal_test.cpp USES kiln)
