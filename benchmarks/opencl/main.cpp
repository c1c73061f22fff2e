// The matmul of kernels/matmul.cpp in OpenCL C, on the first CPU device, such as PoCL's.
//
//   opencl matmul    one JSON line: median seconds and check value
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <stdexcept>
#include <string>

#include "benchmarks/algorithm_problem.hpp"
#include "benchmarks/peer_program.hpp"

namespace {

using namespace kiln::bench;

constexpr const char* kSource = R"(
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul(global float* restrict c, global const float* restrict a,
                   global const float* restrict b, int n) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const size_t row = get_global_id(1), column = get_global_id(0);
  const size_t y = get_local_id(1), x = get_local_id(0);
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
})";

void require(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("error " + std::to_string(status));
}

// Calls a function whose last parameter takes its status.
template <class Function, class... Arguments>
auto create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* object = function(arguments..., &status);
  require(status);
  return object;
}

cl_device_id find_cpu() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  for (cl_uint i = 0; i < std::min<std::size_t>(count, platforms.size()); ++i) {
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) {
      return device;
    }
  }
  throw std::runtime_error("no platform has a CPU device; Debian's pocl-opencl-icd adds one");
}

// The process ends with it, so nothing is released.
void run_matmul() {
  const int n = kMatmulFull.n;
  cl_device_id device = find_cpu();
  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue queue = create(clCreateCommandQueue, context, device, 0);
  const char* source = kSource;
  cl_program program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
  const std::string options = "-cl-fast-relaxed-math -DTILE=" + std::to_string(kMatmulTile);
  require(clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr));
  cl_kernel kernel = create(clCreateKernel, program, "matmul");

  std::array matrices{std::vector<float>(std::size_t{n} * n), matmul_factor(n, 24),
                      matmul_factor(n, 25)};
  const std::size_t bytes = matrices[0].size() * sizeof(float);
  std::array<cl_mem, 3> buffers{};
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    buffers[i] = create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, bytes, matrices[i].data());
    require(clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<const void*>(&buffers[i])));
  }
  require(clSetKernelArg(kernel, buffers.size(), sizeof n, &n));

  const std::array<std::size_t, 2> range{n, n};
  const std::array<std::size_t, 2> group{kMatmulTile, kMatmulTile};
  const double seconds = median_seconds(kMatmulFull.runs, [&] {
    require(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, range.data(), group.data(), 0,
                                   nullptr, nullptr));
    require(clFinish(queue));
  });
  require(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, bytes, matrices[0].data(), 0, nullptr,
                              nullptr));
  print_result("matmul", seconds, matmul_check(matrices[0]));
}

}  // namespace

int main() try { run_matmul(); } catch (const std::exception& error) {
  std::fprintf(stderr, "opencl: %s\n", error.what());
  return 1;
}
