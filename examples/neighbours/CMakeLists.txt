kiln_add_example(neighbours main.cpp checks.cpp drawing.cpp scene.cpp search.cpp)
