if(NOT (KILN_WITH_RPC AND KILN_WITH_CPU))
  message(STATUS "Not tested, since it is switched off: RPC")
  return()
endif()

# With its own copy of the protocol, which libkiln does not export.
set(protocol frame_reader.cpp handshake.cpp message.cpp)
list(TRANSFORM protocol PREPEND ${PROJECT_SOURCE_DIR}/remote/protocol/)
kiln_add_test(remote
  SOURCES device_test.cpp protocol_test.cpp server_process.cpp server_test.cpp session_test.cpp
          ${protocol} ${PROJECT_SOURCE_DIR}/platform/fail.cpp
  USES core_support fmt::fmt)
target_include_directories(test-remote SYSTEM PRIVATE ${KILN_DLPACK_INCLUDE_DIR})

add_executable(test-server test_server.cpp)
target_link_libraries(test-server PRIVATE kiln)
add_dependencies(test-remote test-server kiln_cli legacy_slots)
target_compile_definitions(test-remote PRIVATE
  KILN_TEST_SERVER="$<TARGET_FILE:test-server>" KILN_PROGRAM="$<TARGET_FILE:kiln_cli>"
  KILN_TVM_LIBRARY="$<TARGET_FILE:legacy_slots>")

add_executable(test-remote-client client_for_tvm.cpp)
target_link_libraries(test-remote-client PRIVATE kiln)

# The rest spend their time in other processes' code.
if(NOT KILN_WITH_COMPILER)
  return()
endif()

set(cache KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
add_test(NAME remote.conformance
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_server.sh $<TARGET_FILE:kiln_cli> cpu
                 $<TARGET_FILE:test-conformance>)
set_tests_properties(remote.conformance PROPERTIES TIMEOUT 600 LABELS remote ENVIRONMENT ${cache})

if(TARGET kiln-bench)
  add_test(NAME remote.bench
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_server.sh $<TARGET_FILE:kiln_cli> cpu
                   $<TARGET_FILE:kiln-bench> --quick --link core)
  set_tests_properties(remote.bench PROPERTIES TIMEOUT 300 LABELS remote ENVIRONMENT ${cache})
endif()

foreach(example IN ITEMS channel poisson)
  if(TARGET ${example})
    add_test(NAME remote.${example}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_server.sh $<TARGET_FILE:kiln_cli> cpu
                     $<TARGET_FILE:${example}> --size 16)
    set_tests_properties(remote.${example} PROPERTIES TIMEOUT 300 LABELS remote ENVIRONMENT ${cache})
  endif()
endforeach()

foreach(suite IN ITEMS Direct Proxy Tracker TvmsServer Soak)
  add_test(NAME remote.tvm.${suite}
           COMMAND ${KILN_TVM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tvm_test.py ${suite})
  set_tests_properties(remote.tvm.${suite} PROPERTIES TIMEOUT 300 LABELS remote
    ENVIRONMENT "${cache};KILN_BIN=${PROJECT_BINARY_DIR}/bin")
endforeach()
