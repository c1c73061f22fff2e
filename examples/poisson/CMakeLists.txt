cmake_minimum_required(VERSION 3.25)
project(poisson LANGUAGES CXX)

if(NOT TARGET kiln::kiln)
  find_package(kiln 0.1 REQUIRED)
endif()
find_package(CLI11 REQUIRED)

add_executable(poisson main.cpp)
target_compile_features(poisson PRIVATE cxx_std_20)
target_compile_definitions(poisson PRIVATE
  EXAMPLE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp")
target_link_libraries(poisson PRIVATE kiln::kiln CLI11::CLI11)
