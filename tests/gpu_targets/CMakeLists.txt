# What the compiler makes for GPUs, read by the vendors' own tools. Nothing here runs an image.
if(NOT KILN_WITH_COMPILER)
  return()
endif()

kiln_add_test(gpu_targets
  SOURCES code_test.cpp images_test.cpp support.cpp traps_test.cpp variants_test.cpp
          vendor_tools.cpp ../compiler/support.cpp
  USES kiln ${CMAKE_DL_LIBS})
add_dependencies(test-gpu_targets kiln_cli)

get_filename_component(llvm_tools ${KILN_LLVM_CONFIG} REALPATH)
get_filename_component(llvm_tools ${llvm_tools} DIRECTORY)
target_compile_definitions(test-gpu_targets PRIVATE LLVM_TOOLS="${llvm_tools}"
  KILN_PROGRAM="$<TARGET_FILE:kiln_cli>" KILN_ROOT="${PROJECT_SOURCE_DIR}")

find_program(KILN_PTXAS ptxas HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(KILN_PTXAS)
  target_compile_definitions(test-gpu_targets PRIVATE KILN_PTXAS="${KILN_PTXAS}")
else()
  kiln_untested(gpu_targets.ptxas_and_libdevice "the CUDA Toolkit")
endif()
find_path(KILN_COMGR_INCLUDE_DIR amd_comgr.h HINTS ENV ROCM_PATH /opt/rocm
          PATH_SUFFIXES include include/amd_comgr)
find_library(KILN_COMGR amd_comgr HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
if(KILN_COMGR AND KILN_COMGR_INCLUDE_DIR)
  target_include_directories(test-gpu_targets SYSTEM PRIVATE ${KILN_COMGR_INCLUDE_DIR})
  target_compile_definitions(test-gpu_targets PRIVATE KILN_COMGR="${KILN_COMGR}")
else()
  kiln_untested(gpu_targets.code_objects "comgr")
endif()
