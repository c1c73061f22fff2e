add_executable(diffusion main.c)
set_target_properties(diffusion PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(diffusion PRIVATE -pedantic-errors)
target_compile_definitions(diffusion PRIVATE
                           EXAMPLE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")
target_link_libraries(diffusion PRIVATE kiln::kiln m)
