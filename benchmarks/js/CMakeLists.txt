# The folder js/bench, in which `node main.js` runs the benchmark.
include(${PROJECT_SOURCE_DIR}/cmake/KilnAddModule.cmake)

set(folder ${PROJECT_BINARY_DIR}/js/bench)
get_target_property(package kiln_js KILN_PACKAGE_DIR)
file(WRITE ${folder}/package.json [[{ "type": "module" }]])
file(MAKE_DIRECTORY ${folder}/node_modules)
file(CREATE_LINK ${package} ${folder}/node_modules/kiln SYMBOLIC)

file(GLOB scripts CONFIGURE_DEPENDS *.js)
add_custom_target(js_bench ALL COMMAND ${CMAKE_COMMAND} -E copy_if_different ${scripts} ${folder})
foreach(name IN ITEMS arrays mpm)
  kiln_add_module(js_${name} SOURCE ../kernels/${name}.cpp TARGETS wasm32
                  OUTPUT ${folder}/${name}.kiln)
  add_dependencies(js_bench js_${name} kiln_js)
endforeach()
