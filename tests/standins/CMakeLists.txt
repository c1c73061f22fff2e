# Driver libraries that stand in for a GPU, so that the shipped back ends run unmodified.
# See docs/standins.md. They are never installed.
if(NOT KILN_WITH_COMPILER)
  message(STATUS "Not built, since their tests need the compiler: the stand-in drivers")
  return()
endif()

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

# kiln_standin_test(name folder COMMAND word... [ENVIRONMENT key=value...])
# The test standins.<name>, which finds the stand-in in build/standins/<folder>.
function(kiln_standin_test name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME standins.${name} COMMAND ${arg_COMMAND})
  set_tests_properties(standins.${name} PROPERTIES TIMEOUT 600 LABELS standins
    ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;${arg_ENVIRONMENT}"
    ENVIRONMENT_MODIFICATION
      LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/standins/${folder})
endfunction()

# kiln_standin_conformance(name folder device filter [key=value...])
# The conformance tests that match a GoogleTest filter, in one process and at a small scale. Some
# allocate gigabytes, of which they touch a few pages.
function(kiln_standin_conformance name folder device filter)
  kiln_standin_test(${name} ${folder} COMMAND test-conformance --gtest_filter=${filter}
    ENVIRONMENT KILN_DEVICE=${device} KILN_CONFORMANCE_SHRINK=50 KILN_STANDIN_MEMORY_MB=4096 ${ARGN})
endfunction()

add_library(standin_common OBJECT
  common/control.cpp common/memory.cpp common/queues.cpp common/runtime.cpp common/settings.cpp)
target_include_directories(standin_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(standin_common PUBLIC fmt::fmt Threads::Threads)
target_compile_options(standin_common PRIVATE -O1)

foreach(vendor IN ITEMS cuda hip)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${vendor}/CMakeLists.txt)
    add_subdirectory(${vendor})
  endif()
endforeach()
