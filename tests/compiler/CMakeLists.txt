# The compiler is not instrumented, so a build without it has nothing to add here.
if(NOT KILN_WITH_COMPILER)
  return()
endif()

get_filename_component(llvm_tools ${KILN_LLVM_CONFIG} REALPATH)
get_filename_component(llvm_tools ${llvm_tools} DIRECTORY)
kiln_add_test(compiler
  SOURCES code_test.cpp cpp_test.cpp llvm_ir_test.cpp refusals_test.cpp support.cpp
  USES kiln)
target_compile_definitions(test-compiler PRIVATE LLVM_TOOLS="${llvm_tools}"
                           KILN_PROGRAM="$<TARGET_FILE:kiln_cli>")
add_dependencies(test-compiler kiln_cli)
