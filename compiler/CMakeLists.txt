# LLVM's own CMake package is not used: it wants every tool installed, and sets global state.
find_program(KILN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(KILN_LLVM_CONFIG)
  execute_process(COMMAND ${KILN_LLVM_CONFIG} --version --includedir --libdir
                  OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" llvm "${llvm}")
  list(POP_FRONT llvm llvm_version llvm_include_dir llvm_library_dir)
endif()
if(NOT llvm_version MATCHES "^22\\.")
  message(FATAL_ERROR "Kiln's compiler needs LLVM, Clang and LLD 22. Install them (on Debian: "
    "llvm-22-dev libclang-22-dev libclang-cpp22-dev liblld-22-dev), set KILN_LLVM_CONFIG to their "
    "llvm-config, or build the runtime alone with -DKILN_WITH_COMPILER=OFF.")
endif()
foreach(name IN ITEMS LLVM clang-cpp lldELF lldWasm lldCommon)
  find_library(KILN_LIB_${name} ${name} PATHS ${llvm_library_dir} NO_DEFAULT_PATH REQUIRED)
endforeach()
find_package(ZLIB REQUIRED)
find_library(KILN_LIB_zstd zstd REQUIRED)
file(REAL_PATH ${KILN_LIB_LLVM} llvm_library)
set(KILN_LLVM_LIBRARY ${llvm_library} CACHE INTERNAL "The shared LLVM that the compiler uses")

add_library(kiln_llvm INTERFACE)
target_include_directories(kiln_llvm SYSTEM INTERFACE ${llvm_include_dir})
target_link_libraries(kiln_llvm INTERFACE ${KILN_LIB_LLVM})

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernel/*)
add_custom_command(
  OUTPUT embedded_headers.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/kernel
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/frontend/EmbedHeaders.cmake
  DEPENDS ${kernel_headers} frontend/EmbedHeaders.cmake
  VERBATIM)

add_library(kiln_compiler SHARED
  compiler.cpp
  diagnostics.cpp
  isolate.cpp
  item.cpp
  machine_code.cpp
  amdgpu/amdgpu_target.cpp
  amdgpu/elf_section.cpp
  cpu/access_pattern.cpp
  cpu/cpu_target.cpp
  cpu/group_combine.cpp
  cpu/groups.cpp
  cpu/item_cost.cpp
  cpu/lanes/checks.cpp
  cpu/lanes/choices.cpp
  cpu/lanes/control.cpp
  cpu/lanes/cost.cpp
  cpu/lanes/failures.cpp
  cpu/lanes/flow.cpp
  cpu/lanes/hoist.cpp
  cpu/lanes/instructions.cpp
  cpu/lanes/lanes.cpp
  cpu/lanes/locals.cpp
  cpu/lanes/masks.cpp
  cpu/lanes/memory.cpp
  cpu/lanes/neighbours.cpp
  cpu/lanes/pack.cpp
  cpu/lanes/prepare.cpp
  cpu/lanes/row_loop.cpp
  cpu/lanes/shapes.cpp
  cpu/lanes/strides.cpp
  cpu/lanes/transpose.cpp
  cpu/list_loops.cpp
  cpu/near_accesses.cpp
  cpu/near_cells.cpp
  cpu/row.cpp
  cpu/system_math.cpp
  cpu/math/approximation.cpp
  cpu/math/exponential.cpp
  cpu/math/expression.cpp
  cpu/math/inline_math.cpp
  cpu/math/trigonometry.cpp
  cpu/row_versions.cpp
  cpu/scatter.cpp
  cpu/wrapper.cpp
  frontend/cpp_frontend.cpp
  frontend/cpp_item.cpp
  frontend/describe_kernel.cpp
  frontend/file_system.cpp
  frontend/ir_frontend.cpp
  frontend/ir_signature.cpp
  frontend/macro_shield.cpp
  gpu/addresses.cpp
  gpu/block_reduction.cpp
  gpu/group_combiner.cpp
  gpu/groups.cpp
  gpu/lower.cpp
  gpu/math.cpp
  gpu/neutral_math.cpp
  gpu/memory.cpp
  gpu/wrapper.cpp
  groups/barriers.cpp
  groups/crossing.cpp
  groups/pieces.cpp
  groups/uniformity.cpp
  nvptx/nvptx_target.cpp
  passes/arguments.cpp
  passes/field_layouts.cpp
  passes/field_marks.cpp
  passes/flatten.cpp
  passes/guards.cpp
  passes/legality.cpp
  passes/lists.cpp
  passes/math_functions.cpp
  passes/optimizer.cpp
  passes/portable.cpp
  passes/reductions.cpp
  passes/reports.cpp
  passes/sites.cpp
  passes/specialise.cpp
  vulkan/accesses.cpp
  vulkan/array_access.cpp
  vulkan/arrays.cpp
  vulkan/atomics.cpp
  vulkan/exact_math.cpp
  vulkan/fast_math.cpp
  vulkan/float_intrinsics.cpp
  vulkan/integer_intrinsics.cpp
  vulkan/loop_cap.cpp
  vulkan/operations.cpp
  vulkan/parameter.cpp
  vulkan/scalars.cpp
  vulkan/shim.cpp
  vulkan/spirv_module.cpp
  vulkan/structure.cpp
  vulkan/tables.cpp
  vulkan/values.cpp
  vulkan/vulkan_target.cpp
  vulkan/wide_integers.cpp
  vulkan/write_access.cpp
  vulkan/write_arithmetic.cpp
  vulkan/write_operation.cpp
  vulkan/write_shader.cpp
  wasm/pointers.cpp
  wasm/wasm_target.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
set_source_files_properties(vulkan/exact_math.cpp PROPERTIES
  OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/vulkan/exact_arithmetic.hpp
  COMPILE_DEFINITIONS KILN_EXACT_ARITHMETIC="${CMAKE_CURRENT_SOURCE_DIR}/vulkan/exact_arithmetic.hpp")
find_path(KILN_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
target_include_directories(kiln_compiler SYSTEM PRIVATE ${KILN_SPIRV_INCLUDE_DIR})
# This code only steers LLVM, so optimising it would cost build time and save nothing.
target_compile_options(kiln_compiler PRIVATE -O0)
target_link_libraries(kiln_compiler PRIVATE kiln_image kiln_platform ${KILN_LIB_lldELF}
  ${KILN_LIB_lldWasm} ${KILN_LIB_lldCommon} ${KILN_LIB_clang-cpp} kiln_llvm ZLIB::ZLIB ${KILN_LIB_zstd})
target_link_options(kiln_compiler PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(kiln_compiler PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
