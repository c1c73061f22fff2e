# The fuzzers, which ci/checks/fuzz builds and runs. They hold their own copies of the
# readers, so that only those are instrumented. In other builds they are only compiled.
option(KILN_BUILD_FUZZERS "Link the libFuzzer programs, which needs Clang" OFF)

function(kiln_add_fuzzer name)
  if(KILN_BUILD_FUZZERS)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(fuzz-${name} ${name}.cpp ${ARGN})
    set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
    target_compile_options(fuzz-${name} PRIVATE -O1 -gline-tables-only ${sanitizers})
    target_link_options(fuzz-${name} PRIVATE ${sanitizers})
  else()
    add_library(fuzz-${name} OBJECT ${name}.cpp)
  endif()
  target_include_directories(fuzz-${name} PRIVATE
                             $<TARGET_PROPERTY:kiln_core,INTERFACE_INCLUDE_DIRECTORIES>)
  target_include_directories(fuzz-${name} SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
  target_link_libraries(fuzz-${name} PRIVATE kiln_platform nlohmann_json::nlohmann_json)
endfunction()

kiln_add_fuzzer(module
  core/modules/kernel_names.cpp core/modules/variant_text.cpp image/argument_layout.cpp
  image/data_type.cpp image/module_file.cpp image/module_validation.cpp image/shape.cpp
  image/signature.cpp image/site.cpp)
kiln_add_fuzzer(npy
  image/data_type.cpp image/shape.cpp tools/npy.cpp tools/npy_header.cpp tools/values.cpp)
kiln_add_fuzzer(graph
  core/graph/data_flow.cpp core/graph/limited_json.cpp core/graph/read_graph.cpp
  core/tensor/layout.cpp image/data_type.cpp image/shape.cpp)
kiln_add_fuzzer(params
  core/graph/params_format.cpp core/tensor/layout.cpp core/tensor/type_codes.cpp
  image/data_type.cpp image/shape.cpp)
kiln_add_fuzzer(rpc
  remote/protocol/batch.cpp remote/protocol/frame_reader.cpp remote/protocol/handshake.cpp
  remote/protocol/message.cpp image/argument_layout.cpp image/data_type.cpp image/module_file.cpp
  image/module_validation.cpp image/shape.cpp image/signature.cpp image/site.cpp)
