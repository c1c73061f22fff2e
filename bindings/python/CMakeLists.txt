# The package `kiln`, in the build's folder python/. The component `python` is what a wheel holds.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(kiln_python NB_SUPPRESS_WARNINGS NB_DOMAIN kiln
  native/arguments.cpp
  native/convert.cpp
  native/dlpack.cpp
  native/executor.cpp
  native/field.cpp
  native/function.cpp
  native/graph.cpp
  native/kernel.cpp
  native/module.cpp
  native/profile.cpp
  native/tensor.cpp)
if(KILN_WITH_RPC)
  target_sources(kiln_python PRIVATE native/remote.cpp)
endif()
target_compile_definitions(kiln_python PRIVATE KILN_WITH_RPC=$<BOOL:${KILN_WITH_RPC}>)
target_include_directories(kiln_python PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(kiln_python SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})
target_link_libraries(kiln_python PRIVATE kiln fmt::fmt)

set(package ${PROJECT_BINARY_DIR}/python/kiln)
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN/lib")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kiln kiln/*.py*
     kiln/py.typed)
foreach(source IN LISTS sources)
  configure_file(kiln/${source} ${package}/${source} COPYONLY)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

if(NOT SKBUILD)
  return()
endif()
if(NOT SKBUILD_PROJECT_VERSION STREQUAL PROJECT_VERSION)
  message(FATAL_ERROR "pyproject.toml has another version than CMakeLists.txt")
endif()
list(TRANSFORM sources PREPEND kiln/)
install(FILES ${sources} DESTINATION kiln COMPONENT python)
install(TARGETS kiln_python LIBRARY DESTINATION kiln COMPONENT python)
set_property(TARGET kiln_cli PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS kiln_cli RUNTIME DESTINATION kiln/bin COMPONENT python)
# A wheel holds no links, so each library goes in once, under the name that it is loaded by.
foreach(library IN ITEMS kiln kiln_compiler)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}
                          INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${library} LIBRARY DESTINATION kiln/lib COMPONENT python NAMELINK_SKIP)
  endif()
endforeach()
