kiln_add_layer(backend_cuda SOURCES cuda_backend.cpp USES kiln_device_api)
