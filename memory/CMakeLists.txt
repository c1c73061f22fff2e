kiln_add_layer(memory SOURCES buffer_manager.cpp tlsf.cpp USES kiln_device_api)
