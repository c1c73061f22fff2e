# The peer `glsl`, where the Vulkan loader and a GLSL compiler are installed.
find_package(Vulkan QUIET)
find_program(KILN_GLSLANG glslangValidator)
if(NOT Vulkan_FOUND OR NOT KILN_GLSLANG)
  message(STATUS "Without Vulkan and glslangValidator, kiln-bench --compare has no GLSL baseline.")
  return()
endif()

set(spirv ${CMAKE_CURRENT_BINARY_DIR}/triad_spirv.h)
add_custom_command(
  OUTPUT ${spirv}
  COMMAND ${KILN_GLSLANG} --quiet -V --vn kTriadSpirv ${CMAKE_CURRENT_SOURCE_DIR}/triad.comp
          -o ${spirv}
  DEPENDS triad.comp
  VERBATIM)
configure_file(shader.cpp.in shader.cpp @ONLY)
add_executable(glsl_baseline main.cpp ${CMAKE_CURRENT_BINARY_DIR}/shader.cpp ${spirv})
target_include_directories(glsl_baseline PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(glsl_baseline PRIVATE Vulkan::Vulkan)
set_target_properties(glsl_baseline PROPERTIES OUTPUT_NAME glsl RUNTIME_OUTPUT_DIRECTORY ${peer_dir})
add_dependencies(baselines glsl_baseline)
