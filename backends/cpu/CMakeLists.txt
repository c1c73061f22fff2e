kiln_add_layer(backend_cpu
  SOURCES
    accumulation.cpp
    chunking.cpp
    cpu_backend.cpp
    cpu_device.cpp
    $<IF:$<BOOL:${EMSCRIPTEN}>,wasm_mapping.cpp,mapping.cpp>
    queue.cpp
    scatter.cpp
    scheduler.cpp
    task.cpp
    tiling.cpp
  USES kiln_device_api)
