find_path(KILN_CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
          PATH_SUFFIXES include)
if(NOT KILN_CUDA_INCLUDE_DIR)
  kiln_untested(standins.cuda "cuda.h")
  return()
endif()

kiln_standin_library(standin_cuda cuda cuda 1
  buffers.cpp devices.cpp errors.cpp modules.cpp streams.cpp
  ptx/accesses.cpp ptx/bits.cpp ptx/builder.cpp ptx/declarations.cpp ptx/floats.cpp
  ptx/integers.cpp ptx/machine.cpp ptx/moves.cpp ptx/parser.cpp ptx/statement.cpp ptx/tokens.cpp
  ptx/warps.cpp)
target_include_directories(standin_cuda SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
# Only what runs for each instruction is worth optimising.
set_source_files_properties(ptx/accesses.cpp ptx/bits.cpp ptx/builder.cpp ptx/floats.cpp
  ptx/integers.cpp ptx/machine.cpp ptx/moves.cpp ptx/statement.cpp ptx/tokens.cpp ptx/warps.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=off")

if(KILN_WITH_CUDA)
  add_subdirectory(tests)
endif()
