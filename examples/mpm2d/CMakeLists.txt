kiln_add_example(mpm2d main.cpp fluid.cpp)
