# The target kiln_js builds this whole tree again with Emscripten, and makes the npm package of it
# in js/package.
include(ExternalProject)

find_program(KILN_EMCMAKE emcmake PATHS ${KILN_EMSCRIPTEN} NO_DEFAULT_PATH REQUIRED)
find_program(KILN_TSC tsc REQUIRED)
if(NOT TARGET kiln-bootstrap)
  message(FATAL_ERROR "The JavaScript runtime needs KILN_WITH_COMPILER, for its own kernels.")
endif()
set(work ${PROJECT_BINARY_DIR}/js)
set(package ${work}/package)

# The host's whole include folder would hide Emscripten's C library.
find_path(KILN_FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(KILN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
file(MAKE_DIRECTORY ${work}/headers)
foreach(path IN ITEMS ${KILN_FMT_INCLUDE_DIR}/fmt ${KILN_JSON_INCLUDE_DIR}/nlohmann
                      ${KILN_DLPACK_INCLUDE_DIR}/dlpack ${KILN_XXHASH_INCLUDE_DIR}/xxhash.h)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${work}/headers/${name} SYMBOLIC)
endforeach()

kiln_add_builtin_module(${work}/builtin.kiln wasm32)
add_custom_target(kiln_js_builtin DEPENDS ${work}/builtin.kiln)

set(with_emscripten ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${KILN_EMSCRIPTEN} --)
ExternalProject_Add(kiln_wasm
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${work}/runtime
  PREFIX ${work}/steps
  DEPENDS kiln_js_builtin
  CONFIGURE_COMMAND ${with_emscripten} ${KILN_EMCMAKE} ${CMAKE_COMMAND} -G ${CMAKE_GENERATOR}
                    --log-level=WARNING <SOURCE_DIR> -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
                    -DKILN_HOST_HEADERS=${work}/headers -DKILN_BUILTIN_MODULE=${work}/builtin.kiln
                    -DKILN_WITH_COMPILER=OFF -DKILN_WITH_CUDA=OFF -DKILN_WITH_AMDGPU=OFF
                    -DKILN_WITH_VULKAN=OFF
  BUILD_COMMAND ${with_emscripten} ${CMAKE_COMMAND} --build .
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${work}/runtime/bin/kiln.wasm
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")

file(GLOB sources CONFIGURE_DEPENDS src/*.js)
configure_file(package.json ${package}/package.json @ONLY)
add_custom_command(
  OUTPUT ${package}/src/kiln.wasm
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}/src ${package}/types
  COMMAND ${KILN_TSC} --project ${CMAKE_CURRENT_SOURCE_DIR} --outDir ${package}/types
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/docs/javascript.md ${package}/README.md
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/src ${package}/src
  COMMAND ${CMAKE_COMMAND} -E copy ${work}/runtime/bin/kiln.wasm ${package}/src
  DEPENDS ${sources} ${work}/runtime/bin/kiln.wasm ${PROJECT_SOURCE_DIR}/docs/javascript.md
  COMMENT "Gathering the npm package"
  VERBATIM)
add_custom_target(kiln_js ALL DEPENDS ${package}/src/kiln.wasm)
add_dependencies(kiln_js kiln_wasm)
set_property(TARGET kiln_js PROPERTY KILN_PACKAGE_DIR ${package})
