# For scripts that run an example at a small size: as it is, or with a fault that its checks must
# catch. They are given CASE, PROGRAM, the example's SOURCE folder and a WORK folder.
file(REMOVE_RECURSE ${WORK})
file(COPY ${SOURCE}/ DESTINATION ${WORK} FILES_MATCHING PATTERN model.hpp)
file(READ ${SOURCE}/kernels.cpp kernels)
set(device auto)

function(plant right wrong)
  string(REPLACE "${right}" "${wrong}" planted "${kernels}")
  if(planted STREQUAL kernels)
    message(FATAL_ERROR "kernels.cpp no longer holds: ${right}")
  endif()
  set(kernels "${planted}" PARENT_SCOPE)
endfunction()

# run_program(pattern argument...)
# Its output must match the pattern, and only the case named "runs" may succeed.
function(run_program expected)
  set(expected_status 1)
  if(CASE STREQUAL "runs")
    set(expected_status 0)
  endif()
  file(WRITE ${WORK}/kernels.cpp "${kernels}")
  execute_process(COMMAND ${PROGRAM} ${ARGN}
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status STREQUAL expected_status OR NOT output MATCHES "${expected}")
    message(FATAL_ERROR "expected status ${expected_status} and '${expected}', got ${status}:\n${output}")
  endif()
endfunction()

# The same, with the options that the examples in C++ share.
function(run_example expected)
  run_program("${expected}" --device ${device} --output ${WORK}/frames --kernels ${WORK}/kernels.cpp
              ${ARGN})
endfunction()

function(expect_png name)
  file(READ ${WORK}/frames/${name} signature LIMIT 4 HEX)
  if(NOT signature STREQUAL "89504e47")
    message(FATAL_ERROR "${name} is not a PNG file")
  endif()
endfunction()

function(expect_motion first_name last_name)
  file(SHA256 ${WORK}/frames/${first_name} first)
  file(SHA256 ${WORK}/frames/${last_name} last)
  if(first STREQUAL last)
    message(FATAL_ERROR "nothing moved between ${first_name} and ${last_name}")
  endif()
endfunction()
