find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

# kernels.cpp is no source of this program: Kiln compiles it when the program runs.
add_executable(mpm2d main.cpp fluid.cpp)
target_compile_definitions(mpm2d PRIVATE MPM2D_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")
target_link_libraries(mpm2d PRIVATE kiln::kiln CLI11::CLI11 PNG::PNG)
