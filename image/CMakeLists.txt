file(GLOB_RECURSE compiler_inputs CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/kernel/* ${PROJECT_SOURCE_DIR}/image/* ${PROJECT_SOURCE_DIR}/compiler/*)
add_custom_command(
  OUTPUT build_id.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteBuildId.cmake
  DEPENDS ${compiler_inputs} ${PROJECT_SOURCE_DIR}/cmake/WriteBuildId.cmake
  VERBATIM)

kiln_add_layer(image
  SOURCES
    argument_layout.cpp
    cache_folder.cpp
    data_type.cpp
    gpu_targets.cpp
    image.cpp
    module_file.cpp
    module_validation.cpp
    shape.cpp
    signature.cpp
    site.cpp
    vulkan_image.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp
  USES kiln_platform kiln_kernel)
