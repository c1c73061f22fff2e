if(NOT TARGET kiln_python)
  if(KILN_WITH_COMPILER)
    kiln_untested(python "nanobind")
  endif()
  return()
endif()

foreach(suite IN ITEMS arrays functions launches package)
  add_test(NAME python.${suite}
           COMMAND ${Python_EXECUTABLE} -B -m unittest discover -v -p ${suite}_test.py
                   -s ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${suite} PROPERTIES TIMEOUT 300 LABELS python
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
if(KILN_WITH_CUDA AND KILN_TEST_CUDA_HEADERS)
  set_property(TEST python.arrays PROPERTY ENVIRONMENT_MODIFICATION KILN_HAS_CUDA_STANDIN=set:1
               LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/standins/cuda)
endif()
