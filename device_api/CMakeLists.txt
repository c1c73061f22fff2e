kiln_add_layer(device_api SOURCES backend.cpp device.cpp USES kiln_image)
