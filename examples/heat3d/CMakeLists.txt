set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "Not built, for want of MPI: the example heat3d")
  return()
endif()

kiln_add_example(heat3d main.cpp slab.cpp)
target_link_libraries(heat3d PRIVATE MPI::MPI_CXX)
