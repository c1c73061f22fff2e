kiln_add_layer(backend_cpu
  SOURCES
    chunking.cpp
    cpu_backend.cpp
    cpu_device.cpp
    mapping.cpp
    queue.cpp
    scheduler.cpp
    task.cpp
  USES kiln_device_api)
