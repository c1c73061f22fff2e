# Linking kiln_backends also brings the objects of each back end that is switched on.
kiln_add_layer(backends SOURCES builtin_backends.cpp USES kiln_device_api)
target_compile_definitions(kiln_backends PRIVATE KILN_WITH_CPU=$<BOOL:${KILN_WITH_CPU}>)

if(KILN_WITH_CPU)
  add_subdirectory(cpu)
  target_link_libraries(kiln_backends INTERFACE $<TARGET_OBJECTS:kiln_backend_cpu>)
endif()
