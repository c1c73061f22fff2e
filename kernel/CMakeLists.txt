add_library(kiln_kernel INTERFACE)
target_include_directories(kiln_kernel INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
