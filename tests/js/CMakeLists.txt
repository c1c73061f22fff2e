if(NOT TARGET kiln_js)
  if(KILN_WITH_COMPILER)
    kiln_untested(js "Emscripten")
  endif()
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/KilnAddModule.cmake)
set(KILN_NODES node CACHE STRING "The Node programs to test with, each with npm beside it")
set(files ${CMAKE_CURRENT_BINARY_DIR}/files)
kiln_add_module(js_kernels SOURCE kernels.cpp TARGETS wasm32 OUTPUT ${files}/kernels.kiln)
kiln_add_module(js_unchecked SOURCE unchecked.cpp TARGETS wasm32 NO_BOUNDS_CHECKS DEBUG
                OUTPUT ${files}/unchecked.kiln)
kiln_add_module(js_native SOURCE unchecked.cpp TARGETS x86-64 OUTPUT ${files}/native.kiln)

add_test(NAME js.build_libraries
         COMMAND ${KILN_TVM_PYTHON} ${PROJECT_SOURCE_DIR}/tests/tvm/build_libraries.py ${files}
                 ${KILN_EMSCRIPTEN}/wasm-ld)
set_tests_properties(js.build_libraries PROPERTIES FIXTURES_SETUP wasm_libraries TIMEOUT 300 LABELS js)

list(JOIN KILN_NODES : nodes)
foreach(test IN ITEMS Package Page NodeServer ChromiumServer NodeConformance ChromiumConformance)
  add_test(NAME js.${test}
           COMMAND ${KILN_TVM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/js_test.py ${test})
  set_tests_properties(js.${test} PROPERTIES FIXTURES_REQUIRED wasm_libraries TIMEOUT 900 LABELS js
    ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;KILN_BUILD=${PROJECT_BINARY_DIR};KILN_NODES=${nodes};KILN_TSC=${KILN_TSC};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/remote")
endforeach()
# The second finds in the cache what the first compiled.
set_tests_properties(js.ChromiumConformance PROPERTIES DEPENDS js.NodeConformance)
