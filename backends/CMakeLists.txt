# Linking kiln_backends also brings the objects of each back end that is switched on.
kiln_add_layer(backends SOURCES builtin_backends.cpp USES kiln_device_api)

function(kiln_add_backend_folder folder)
  add_subdirectory(${folder})
  target_link_libraries(kiln_backends INTERFACE $<TARGET_OBJECTS:kiln_backend_${folder}>)
endfunction()

if(KILN_WITH_CUDA OR KILN_WITH_AMDGPU OR KILN_WITH_VULKAN)
  kiln_add_backend_folder(gpu)
endif()
foreach(folder IN ITEMS cpu cuda amdgpu vulkan)
  string(TOUPPER KILN_WITH_${folder} switch)
  target_compile_definitions(kiln_backends PRIVATE ${switch}=$<BOOL:${${switch}}>)
  if(${switch})
    kiln_add_backend_folder(${folder})
  endif()
endforeach()
