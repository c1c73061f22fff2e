# Two object libraries, both part of libkiln: kiln_modules, and kiln_builtin with the embedded kernels.
add_subdirectory(modules)

kiln_add_layer(core
  SOURCES
    algorithms/call.cpp
    algorithms/compact.cpp
    algorithms/scan.cpp
    algorithms/sort.cpp
    builtin/builtin_kernels.cpp
    executor/executor.cpp
    executor/executor_state.cpp
    executor/mark.cpp
    executor/queue.cpp
    field/copies.cpp
    field/field_memory.cpp
    field/field_plan.cpp
    field/field_registry.cpp
    field/field_state.cpp
    field/layout.cpp
    field/sparse_field.cpp
    field/upkeep.cpp
    graph/data_flow.cpp
    graph/graph.cpp
    graph/graph_memory.cpp
    graph/graph_module.cpp
    graph/kernel_node.cpp
    graph/limited_json.cpp
    graph/params.cpp
    graph/params_format.cpp
    graph/ports.cpp
    graph/read_graph.cpp
    graph/schedule.cpp
    launch/argument_block.cpp
    launch/conversion.cpp
    launch/kernel.cpp
    launch/kernel_module.cpp
    launch/kernel_state.cpp
    launch/variant_table.cpp
    packed/function.cpp
    packed/kernel_function.cpp
    packed/module.cpp
    packed/registry.cpp
    packed/time_evaluator.cpp
    packed/value.cpp
    profiler/profiler.cpp
    profiler/reports.cpp
    profiler/trace.cpp
    recording/recording.cpp
    results/kernel_error.cpp
    results/result_channel.cpp
    results/site_registry.cpp
    tensor/dlpack.cpp
    tensor/layout.cpp
    tensor/operations.cpp
    tensor/storage.cpp
    tensor/transfer.cpp
    tensor/type_codes.cpp
    tensor/views.cpp
    tensor/walk.cpp
    tensor/wrap.cpp
    tvm/frame.cpp
    tvm/library.cpp
    tvm/library_function.cpp
    tvm/marshal.cpp
    tvm/parallel.cpp
    tvm/services.cpp
  USES kiln_memory kiln_modules)
target_link_libraries(kiln_core PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(kiln_core SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})

if(EMSCRIPTEN)
  add_library(kiln STATIC)
else()
  add_library(kiln SHARED)
endif()
add_library(kiln::kiln ALIAS kiln)
target_link_libraries(kiln PRIVATE kiln_platform kiln_image kiln_device_api kiln_memory
                                   kiln_backends kiln_modules kiln_builtin kiln_core)
target_compile_features(kiln PUBLIC cxx_std_20)
foreach(layer IN ITEMS kernel platform image device_api memory core)
  target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
endforeach()
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(kiln PRIVATE -Wl,--version-script=${exports})
set_target_properties(kiln PROPERTIES LINK_DEPENDS ${exports})
