if(NOT KILN_WITH_CPU)
  return()
endif()

add_library(cpu-fixture MODULE fixture.cpp)
target_include_directories(cpu-fixture PRIVATE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/platform/include)
target_link_libraries(cpu-fixture PRIVATE kiln_kernel)
set_target_properties(cpu-fixture PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

kiln_add_test(cpu
  SOURCES chunking_test.cpp device_test.cpp memory_test.cpp queue_test.cpp registry_test.cpp
  USES kiln_backends kiln_device_api kiln_image kiln_platform)
target_compile_definitions(test-cpu PRIVATE FIXTURE="$<TARGET_FILE:cpu-fixture>")
add_dependencies(test-cpu cpu-fixture)
