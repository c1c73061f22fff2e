kiln_add_layer(device_api SOURCES device.cpp USES kiln_image)
