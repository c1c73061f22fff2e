# What the CUDA and AMD back ends share.
kiln_add_layer(backend_gpu
  SOURCES
    context.cpp
    geometry.cpp
    gpu_backend.cpp
    gpu_device.cpp
    launch.cpp
    sequence.cpp
    timeline.cpp
    uploader.cpp
  USES kiln_device_api)
