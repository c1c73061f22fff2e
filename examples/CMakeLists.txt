find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

add_library(example_common STATIC common/picture.cpp common/program.cpp)
target_include_directories(example_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(example_common PUBLIC kiln::kiln PRIVATE PNG::PNG)

# kiln_add_example(name source...)
# kernels.cpp is no source of the program: Kiln compiles it when the program runs.
function(kiln_add_example name)
  add_executable(${name} ${ARGN})
  target_compile_definitions(${name} PRIVATE
    EXAMPLE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")
  target_link_libraries(${name} PRIVATE example_common CLI11::CLI11)
endfunction()

add_subdirectory(channel)
add_subdirectory(diffusion)
add_subdirectory(heat3d)
add_subdirectory(molecules)
add_subdirectory(mpm2d)
add_subdirectory(mpm3d)
add_subdirectory(neighbours)
add_subdirectory(poisson)
if(TARGET kiln_js)
  add_subdirectory(web)
endif()
