# What the runtime needs. The compiler, tools and tests each find their own.
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(KILN_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
