kiln_add_test(kernel
  SOURCES decomposition_test.cpp field_race_test.cpp random_test.cpp report_test.cpp
          update_test.cpp vec_mat_test.cpp view_test.cpp
  USES kiln_kernel)
