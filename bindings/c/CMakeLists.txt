kiln_add_layer(c
  SOURCES algorithms.cpp executor.cpp field.cpp function.cpp graph.cpp handles.cpp module.cpp
          tensor.cpp values.cpp
  USES kiln_core)
target_link_libraries(kiln PRIVATE kiln_c)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
