if(EMSCRIPTEN)
  set(system_sources wasm/files.cpp wasm/library.cpp wasm/machine.cpp wasm/symbols.cpp)
  set(system_libraries "")
else()
  set(system_sources elf_symbols.cpp files.cpp library.cpp process.cpp ranks.cpp resources.cpp
                     thread.cpp)
  set(system_libraries Threads::Threads ${CMAKE_DL_LIBS})
endif()

kiln_add_layer(platform
  SOURCES fail.cpp fork.cpp hash.cpp host_cpu.cpp log.cpp version.cpp ${system_sources}
  USES fmt::fmt ${system_libraries})
target_include_directories(kiln_platform SYSTEM PRIVATE ${KILN_XXHASH_INCLUDE_DIR})
target_compile_definitions(kiln_platform PRIVATE KILN_VERSION="${PROJECT_VERSION}")
