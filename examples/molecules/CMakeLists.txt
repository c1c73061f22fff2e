kiln_add_example(molecules main.cpp checks.cpp drawing.cpp dynamics.cpp scene.cpp)
