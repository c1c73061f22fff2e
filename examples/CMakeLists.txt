add_subdirectory(mpm2d)
