# Two object libraries, both part of libkiln: kiln_modules, and kiln_builtin with the embedded kernels.
add_subdirectory(modules)
