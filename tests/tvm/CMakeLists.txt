set(folder ${CMAKE_CURRENT_BINARY_DIR})

foreach(kind IN ITEMS SLOTS DIRECT NEEDS_MORE HYBRID)
  string(TOLOWER legacy_${kind} name)
  add_library(${name} MODULE legacy.c)
  target_compile_definitions(${name} PRIVATE ${kind})
  target_include_directories(${name} SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
  target_link_options(${name} PRIVATE -Wl,-z,now,-z,relro)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
endforeach()

if(NOT KILN_WITH_CPU)
  return()
endif()

add_test(NAME tvm.build_libraries
         COMMAND ${KILN_TVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/build_libraries.py ${folder})
set_tests_properties(tvm.build_libraries PROPERTIES FIXTURES_SETUP tvm_libraries TIMEOUT 300)

kiln_add_test(tvm
  SOURCES current_test.cpp legacy_test.cpp loading_test.cpp
  USES core_support
  PROPERTIES FIXTURES_REQUIRED tvm_libraries)
target_compile_definitions(test-tvm PRIVATE KILN_TVM_FILES="${folder}")
add_dependencies(test-tvm legacy_slots legacy_direct legacy_needs_more legacy_hybrid)

# Python cannot load a library that was built with a sanitizer.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()
foreach(first IN ITEMS kiln tvm)
  add_test(NAME tvm.one_process.${first}_first
           COMMAND ${KILN_TVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/one_process.py
                   ${first} $<TARGET_FILE:kiln> ${folder})
  set_tests_properties(tvm.one_process.${first}_first
                       PROPERTIES FIXTURES_REQUIRED tvm_libraries TIMEOUT 300)
endforeach()
