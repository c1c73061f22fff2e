# The static site js/site: the fluid of ../mpm2d on a canvas, and a page that serves as a device.
include(${PROJECT_SOURCE_DIR}/cmake/KilnAddModule.cmake)

set(site ${PROJECT_BINARY_DIR}/js/site)
get_target_property(package kiln_js KILN_PACKAGE_DIR)
kiln_add_module(web_mpm2d SOURCE ../mpm2d/kernels.cpp TARGETS wasm32 OUTPUT ${site}/mpm2d.kiln)
file(GLOB pages CONFIGURE_DEPENDS *.html *.js)
add_custom_target(web ALL
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${package}/src ${site}/kiln
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${pages} ${site})
add_dependencies(web kiln_js web_mpm2d)
