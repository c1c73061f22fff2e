# The target `baselines` puts the peers where kiln-bench looks for them: the scripts, and OpenMP
# built by each compiler that this machine has. Their flags are their own, not the project's.
set(peer_dir ${PROJECT_BINARY_DIR}/lib/kiln-peers)
set(openmp_flags -std=c++20 -O3 -march=native -ffast-math -fopenmp)
set(peer_files)

foreach(script harness.py kernels.ispc peer_ispc.py peer_numba.py peer_taichi.py
               peer_taichi_vulkan.py peer_warp.py)
  configure_file(baselines/${script} ${peer_dir}/${script} COPYONLY)
endforeach()

# Sets `result` to the macros that a compiler defines for this machine, or to nothing if it is
# absent or lacks OpenMP.
function(probe_openmp compiler result)
  execute_process(COMMAND ${compiler} ${openmp_flags} -include omp.h -dM -E -x c++ /dev/null
                  RESULT_VARIABLE status OUTPUT_VARIABLE macros ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(macros "")
  endif()
  set(${result} "${macros}" PARENT_SCOPE)
endfunction()

macro(add_openmp_peer name)
  add_custom_command(
    OUTPUT ${peer_dir}/${name}
    COMMAND ${ARGN} ${openmp_flags} ${CMAKE_CURRENT_SOURCE_DIR}/baselines/openmp.cpp
            -o ${peer_dir}/${name}
    DEPENDS baselines/openmp.cpp
    VERBATIM)
  list(APPEND peer_files ${peer_dir}/${name})
endmacro()

set(gcc g++)
set(clang clang++-22 -fveclib=libmvec)
set(tuner)
foreach(family gcc clang)
  probe_openmp("${${family}}" macros)
  if(macros)
    add_openmp_peer(openmp-${family} ${${family}})
  endif()
  if(macros MATCHES "__AVX2__")
    set(tuner ${${family}})
  endif()
endforeach()
if(tuner)
  add_openmp_peer(openmp-tuned ${tuner} -DHAND_TUNED)
endif()

add_custom_target(baselines DEPENDS ${peer_files})
