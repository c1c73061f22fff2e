kiln_add_test(memory
  SOURCES buffer_manager_test.cpp
  USES kiln_memory kiln_device_api kiln_backends kiln_image kiln_platform)
