# What ci/gpu-kit builds a kit with. See docs/gpu-runners.md.
if(NOT KILN_WITH_COMPILER)
  return()
endif()

add_library(kiln_kit_store OBJECT store.cpp)
target_link_libraries(kiln_kit_store PUBLIC kiln_modules ${KILN_LIB_zstd})
set(uses kiln_kit_store kiln_modules kiln_image kiln_platform)

foreach(name IN ITEMS recorder player)
  add_library(kiln_kit_${name} MODULE ${name}.cpp)
  target_link_libraries(kiln_kit_${name} PRIVATE ${uses})
  target_link_options(kiln_kit_${name} PRIVATE LINKER:--no-undefined
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/compiler/exports.map)
endforeach()

add_executable(kiln-kit-pack pack.cpp)
target_link_libraries(kiln-kit-pack PRIVATE ${uses})
add_dependencies(kiln-kit-pack kiln_compiler)

add_test(NAME gpu_kit.runner
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.sh ${PROJECT_SOURCE_DIR}/ci/gpu-runner)
set_tests_properties(gpu_kit.runner PROPERTIES TIMEOUT 300 LABELS gpu_kit)
if(TARGET kiln-bench)
  add_test(NAME gpu_kit.round_trip
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/round_trip_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(gpu_kit.round_trip PROPERTIES TIMEOUT 300 LABELS gpu_kit)
endif()
