# Driver libraries that stand in for a GPU, so that the shipped back ends run unmodified.
# See docs/standins.md. They are never installed.

# kiln_standin_library(target folder name soversion source...)
# Builds build/standins/<folder>/lib<name>.so.<soversion>, for tests to put on LD_LIBRARY_PATH.
function(kiln_standin_library target folder name soversion)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE standin_common)
  # A driver stays loaded, and the check for leaks belongs at the exit of the process.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standins/${folder})
endfunction()

file(GLOB common_sources CONFIGURE_DEPENDS common/*.cpp)
if(common_sources)
  add_library(standin_common OBJECT ${common_sources})
  target_include_directories(standin_common PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(standin_common PUBLIC fmt::fmt Threads::Threads)
  target_compile_options(standin_common PRIVATE -O1)
endif()

foreach(vendor IN ITEMS cuda hip)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${vendor}/CMakeLists.txt)
    add_subdirectory(${vendor})
  endif()
endforeach()
