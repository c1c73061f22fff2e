# What the runtime needs. The compiler, tools and tests each find their own.
if(EMSCRIPTEN)
  # All four work as headers alone, which bindings/js gathers from the host into one folder.
  add_library(fmt::fmt INTERFACE IMPORTED)
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  include_directories(SYSTEM ${KILN_HOST_HEADERS})
  set(KILN_DLPACK_INCLUDE_DIR ${KILN_HOST_HEADERS})
  set(KILN_XXHASH_INCLUDE_DIR ${KILN_HOST_HEADERS})
  return()
endif()

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(KILN_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
