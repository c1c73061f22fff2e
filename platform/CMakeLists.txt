kiln_add_layer(platform
  SOURCES
    fail.cpp
    files.cpp
    fork.cpp
    hash.cpp
    host_cpu.cpp
    library.cpp
    log.cpp
    process.cpp
    resources.cpp
    thread.cpp
  USES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(kiln_platform SYSTEM PRIVATE ${KILN_XXHASH_INCLUDE_DIR})
