kiln_add_test(modules
  SOURCES cache_folder_test.cpp cache_test.cpp program_test.cpp
  USES kiln_modules kiln_image kiln_platform)
# This program holds the layer itself, so it has no libkiln to find the compiler beside.
target_compile_definitions(test-modules PRIVATE
  KILN_BUILT_COMPILER="${PROJECT_BINARY_DIR}/lib/libkiln_compiler.so")
# So that a test can pretend to be another build.
target_link_options(test-modules PRIVATE LINKER:--wrap=_ZN4kiln17compiler_build_idEv)
if(TARGET kiln_compiler)
  add_dependencies(test-modules kiln_compiler)
endif()

kiln_add_test(module-files SOURCES module_files_test.cpp USES kiln)
target_compile_definitions(test-module-files PRIVATE
                           KILN_FILES="${PROJECT_SOURCE_DIR}/tests/image/files")

# These need the compiler while they are built.
if(TARGET kiln_compiler)
  kiln_add_test(embedding SOURCES embedding_test.cpp USES embedding-library kiln)
  add_library(embedding-library STATIC)
  kiln_add_module(in_library SOURCE kernels/in_library.cpp EMBED_IN embedding-library)
  kiln_add_module(in_program SOURCE kernels/in_program.cpp TARGETS x86-64 host DEFINES OFFSET=40
                  INCLUDE_DIRS kernels/include SPECIALIZE "answer:step=2" EMBED_IN test-embedding)
  target_compile_definitions(test-embedding PRIVATE
                             KILN_IN_PROGRAM="$<TARGET_PROPERTY:in_program,KILN_MODULE_FILE>")
endif()
