find_path(KILN_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
find_path(KILN_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp11 HINTS ENV VULKAN_SDK
          PATH_SUFFIXES include)
if(NOT (KILN_VULKAN_INCLUDE_DIR AND KILN_SPIRV_INCLUDE_DIR))
  message(FATAL_ERROR "The Vulkan back end needs the Vulkan and SPIR-V headers (Debian's "
                      "libvulkan-dev and spirv-headers). Install them, or set KILN_WITH_VULKAN=OFF.")
endif()

kiln_add_layer(backend_vulkan
  SOURCES
    allocation.cpp
    api.cpp
    chip.cpp
    clock.cpp
    command_list.cpp
    context.cpp
    instance.cpp
    launch.cpp
    memory_types.cpp
    probe.cpp
    probe_shader.cpp
    shader.cpp
    stream.cpp
    vulkan_backend.cpp
    vulkan_device.cpp
  USES kiln_device_api)
target_include_directories(kiln_backend_vulkan SYSTEM
                           PRIVATE ${KILN_VULKAN_INCLUDE_DIR} ${KILN_SPIRV_INCLUDE_DIR})
