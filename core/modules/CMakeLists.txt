kiln_add_layer(modules
  SOURCES
    build_module.cpp
    cached_compiler.cpp
    compiler_loader.cpp
    kernel_names.cpp
    program.cpp
    system_library.cpp
    variant_text.cpp
  USES kiln_device_api)
target_include_directories(kiln_modules PUBLIC ${PROJECT_SOURCE_DIR}/core/include)

# A runtime built alone can still be given a compiler, whose LLVM its cache keys must cover.
if(NOT KILN_LLVM_LIBRARY)
  find_library(KILN_LLVM_LIBRARY LLVM-22)
endif()
set_property(SOURCE compiler_loader.cpp PROPERTY COMPILE_DEFINITIONS
  KILN_COMPILER_FILE_NAME="libkiln_compiler.so.${PROJECT_VERSION_MAJOR}"
  KILN_LLVM_LIBRARY="${KILN_LLVM_LIBRARY}")

# kiln_add_builtin_module(output target...)
# The AMD images keep their IR, which no driver loads, so that the library which ships is the one
# that runs on the tests' stand-in driver.
function(kiln_add_builtin_module output)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/builtin/*)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env KILN_COMPILER_LIBRARY=$<TARGET_FILE:kiln_compiler>
            KILN_AMDGPU_KEEP_IR=1
            $<TARGET_FILE:kiln-bootstrap> core/builtin/kernels.cpp ${output} ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS kiln-bootstrap kiln_compiler ${sources}
    COMMENT "Building Kiln's own kernels"
    VERBATIM)
endfunction()

# Kiln's own kernels, as the object library kiln_builtin.
set(KILN_BUILTIN_MODULE "" CACHE FILEPATH
    "For KILN_WITH_COMPILER=OFF: the builtin.kiln that a full build of this release made")
if(TARGET kiln_compiler)
  add_executable(kiln-bootstrap bootstrap.cpp)
  target_link_libraries(kiln-bootstrap PRIVATE kiln_modules kiln_image kiln_platform)
  set_target_properties(kiln-bootstrap PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(builtin_module ${PROJECT_BINARY_DIR}/builtin.kiln)
  # The sm_75 PTX serves every newer chip.
  kiln_add_builtin_module(${builtin_module}
    x86-64 x86-64-v3 x86-64-v4 sm_75 gfx90a gfx942 gfx1030 gfx1100 gfx1201 vulkan wasm32)
elseif(EXISTS "${KILN_BUILTIN_MODULE}")
  set(builtin_module ${KILN_BUILTIN_MODULE})
else()
  message(FATAL_ERROR "Without the compiler, Kiln cannot build its own kernels. Set "
                      "KILN_BUILTIN_MODULE to the builtin.kiln of a full build of this release.")
endif()

kiln_add_layer(builtin SOURCES builtin_program.cpp ${builtin_module} USES kiln_modules)
set_source_files_properties(builtin_program.cpp PROPERTIES
  OBJECT_DEPENDS ${builtin_module}
  COMPILE_DEFINITIONS KILN_BUILTIN_MODULE="${builtin_module}")
