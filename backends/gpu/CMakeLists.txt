# What the CUDA and AMD back ends share. Vulkan's uses geometry and requests.
kiln_add_layer(backend_gpu
  SOURCES
    context.cpp
    geometry.cpp
    gpu_backend.cpp
    gpu_device.cpp
    launch.cpp
    requests.cpp
    sequence.cpp
    timeline.cpp
    uploader.cpp
  USES kiln_device_api)
