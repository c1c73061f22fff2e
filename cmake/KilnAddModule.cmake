# kiln_add_module(name SOURCE file
#                 [TARGETS target...] [DEFINES NAME[=VALUE]...] [INCLUDE_DIRS folder...]
#                 [SPECIALIZE kernel:name=value...] [FAST_MATH] [NO_BOUNDS_CHECKS] [DEBUG]
#                 [OUTPUT file] [EMBED_IN target...])
#
# Adds the target `name`, which builds a module file whenever the source or a header changes. The
# file is <name>.kiln in the current binary folder, and its path is the target's KILN_MODULE_FILE
# property. EMBED_IN links it into programs or libraries, where Executor::system_library() finds it.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

function(kiln_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FAST_MATH;NO_BOUNDS_CHECKS;DEBUG" "SOURCE;OUTPUT"
                        "TARGETS;DEFINES;INCLUDE_DIRS;SPECIALIZE;EMBED_IN")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_module(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCE)
    message(FATAL_ERROR "kiln_add_module(${name}) needs a SOURCE")
  endif()
  if(NOT DEFINED arg_OUTPUT)
    set(arg_OUTPUT ${name}.kiln)
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
             OUTPUT_VARIABLE output)
  cmake_path(GET output PARENT_PATH output_folder)
  cmake_path(ABSOLUTE_PATH arg_SOURCE OUTPUT_VARIABLE source)
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}.kiln.d")

  list(TRANSFORM arg_TARGETS PREPEND --target=)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND -I)
  list(TRANSFORM arg_SPECIALIZE PREPEND --specialize=)
  # Paths go as they were given, so that failures name "sim.cpp" and not this machine's folders.
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${output_folder}"
    COMMAND kiln::cli build "${arg_SOURCE}" -o "${output}" --depfile "${depfile}"
            ${arg_TARGETS} ${arg_DEFINES} ${arg_INCLUDE_DIRS} ${arg_SPECIALIZE}
            $<$<BOOL:${arg_FAST_MATH}>:--fast-math> $<$<BOOL:${arg_DEBUG}>:--debug>
            $<$<BOOL:${arg_NO_BOUNDS_CHECKS}>:--no-bounds-checks>
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS "${source}" kiln::cli
    DEPFILE "${depfile}"
    COMMENT "Building Kiln module ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${name} ALL DEPENDS "${output}")
  set_property(TARGET ${name} PROPERTY KILN_MODULE_FILE "${output}")

  if(DEFINED arg_EMBED_IN)
    _kiln_embed_module(${name} "${output}" ${arg_EMBED_IN})
  endif()
endfunction()

function(_kiln_embed_module name module)
  string(MAKE_C_IDENTIFIER "kiln_module_${name}" symbol)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.kiln.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
// Written by kiln_add_module.
#include <kiln/module_file.hpp>

__asm__(R"(
.pushsection .rodata
.globl @symbol@_begin, @symbol@_end
.hidden @symbol@_begin, @symbol@_end
@symbol@_begin:
.incbin "@module@"
@symbol@_end:
.popsection
)");

extern "C" const std::byte @symbol@_begin[];
extern "C" const std::byte @symbol@_end[];

static const kiln::EmbeddedModule registration("@name@", {@symbol@_begin, @symbol@_end});
]])
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${module}")
  add_library(${name}_embedded OBJECT "${source}")
  add_dependencies(${name}_embedded ${name})
  target_link_libraries(${name}_embedded PRIVATE kiln::kiln)
  target_compile_features(${name}_embedded PRIVATE cxx_std_20)
  # Link-time optimisation hides the symbols of top-level assembly from an archive's index.
  target_compile_options(${name}_embedded PRIVATE -fno-lto)
  set_target_properties(${name}_embedded PROPERTIES POSITION_INDEPENDENT_CODE ON)

  foreach(target IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}_embedded>)
    # Properties, since target_link_libraries would fix which of its two forms the target may use.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES kiln::kiln)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      # Nothing refers to the module, so the linker must be told to take it from the archive.
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                   $<LINK_ONLY:kiln::kiln> -Wl,--undefined=${symbol}_begin)
    elseif(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      message(FATAL_ERROR "kiln_add_module(${name}): EMBED_IN takes a program or a static or "
                          "shared library, and ${target} is an ${type}")
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
