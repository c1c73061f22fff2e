cmake_minimum_required(VERSION 3.25)
project(outside CXX)

find_package(kiln 0.1 REQUIRED)

add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE kiln::kiln)
kiln_add_module(kernels SOURCE kernels.cpp EMBED_IN outside)
