kiln_add_example(mpm3d main.cpp paraview.cpp ring.cpp strobe.cpp)
