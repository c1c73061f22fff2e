# The peers `cuda` and `cub`, where nvcc is installed. Like the others, they have their own flags.
find_program(KILN_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(NOT KILN_NVCC)
  message(NOTICE "There is no nvcc, so kiln-bench --compare has no CUDA baseline.")
  return()
endif()

# kiln_add_cuda_baseline_file(output source [nvcc option...])
function(kiln_add_cuda_baseline_file output source)
  set(folder ${PROJECT_SOURCE_DIR}/benchmarks/cuda)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${KILN_NVCC} -std=c++17 -O3 --use_fast_math -I${PROJECT_SOURCE_DIR} ${ARGN}
            -x cu ${folder}/${source} -o ${output}
    DEPENDS ${folder}/${source} ${folder}/kernels.cuh ${folder}/peer.cuh
            ${folder}/../problem.hpp ${folder}/../algorithm_problem.hpp
    VERBATIM)
endfunction()

# Machine code for sm_90, and PTX that the driver compiles for any other GPU.
set(chips -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75)
kiln_add_cuda_baseline_file(${peer_dir}/cuda main.cu --cudart=static ${chips})
kiln_add_cuda_baseline_file(${peer_dir}/cub cub.cu --cudart=static ${chips})
add_custom_target(cuda_baseline DEPENDS ${peer_dir}/cuda ${peer_dir}/cub)
add_dependencies(baselines cuda_baseline)
