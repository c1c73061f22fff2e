# The code in the README and the docs. Each block is included by name, or run by pages_test.py.
if(NOT (KILN_WITH_COMPILER AND KILN_WITH_CPU AND KILN_WITH_RPC AND KILN_INSTALL))
  return()
endif()

include(ExtractBlocks.cmake)
set(blocks ${PROJECT_BINARY_DIR}/doc-blocks)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
kiln_extract_blocks(${blocks} ${pages})

kiln_add_test(docs
  SOURCES blocks_test.cpp c_blocks.c ../remote/server_process.cpp ../../platform/fail.cpp
          ../../remote/protocol/handshake.cpp ../../remote/protocol/message.cpp
  USES core_support kiln_kernel fmt::fmt
  PROPERTIES FIXTURES_REQUIRED tvm_libraries
             ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/standins/cuda)
target_include_directories(test-docs PRIVATE ${blocks})
target_compile_options(test-docs PRIVATE -Wno-unused-parameter)
target_include_directories(test-docs SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
target_compile_definitions(test-docs PRIVATE KILN_BLOCKS="${blocks}"
  KILN_DOCS_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}" KILN_TEST_SERVER="$<TARGET_FILE:test-server>"
  KILN_TVM_LIBRARY="${PROJECT_BINARY_DIR}/tests/tvm/current.so")
add_dependencies(test-docs test-server)

foreach(suite IN ITEMS Pages Commands Projects)
  add_test(NAME docs.${suite}
           COMMAND ${KILN_TVM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py ${suite})
  set_tests_properties(docs.${suite} PROPERTIES TIMEOUT 300 LABELS docs FIXTURES_REQUIRED tvm_libraries
    ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;KILN_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/remote:${PROJECT_BINARY_DIR}/python")
endforeach()
