if(NOT TARGET kiln_bench)
  return()
endif()

kiln_add_test(bench SOURCES bench_test.cpp USES kiln_bench)
add_dependencies(test-bench kiln-bench)
