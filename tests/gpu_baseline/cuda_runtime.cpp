// The part of the CUDA runtime that benchmarks/cuda/main.cu uses, over the driver API. NVIDIA's own
// runtime needs private driver tables, which the stand-in lacks. Kernels come from KILN_QUICK_PTX.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  CUstream stream = nullptr;
};

Configuration next_launch;
CUmodule module = nullptr;
cudaError_t last_error = cudaSuccess;

// nvcc's code fills it before main() starts.
std::map<const void*, const char*>& kernel_names() {
  static std::map<const void*, const char*> names;
  return names;
}

// The two interfaces number their errors alike.
cudaError_t status(CUresult result) {
  if (result != CUDA_SUCCESS) last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
extern "C" {

// What nvcc's own code calls. Arguments that have no use here are left out at the end.
void** __cudaRegisterFatBinary() { return nullptr; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
char __cudaInitModule() { return 0; }
void __cudaRegisterFunction(void**, const void* stub, char*, const char* name) {
  kernel_names()[stub] = name;
}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, CUstream stream) {
  next_launch = {grid, block, shared, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared,
                                       CUstream* stream) {
  *grid = next_launch.grid;
  *block = next_launch.block;
  *shared = next_launch.shared_bytes;
  *stream = next_launch.stream;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, CUstream stream) {
  CUfunction function = nullptr;
  if (status(cuModuleGetFunction(&function, module, kernel_names().at(stub))) != cudaSuccess) {
    return last_error;
  }
  return status(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                               stream, arguments, nullptr));
}
// CUDA 13's name for it.
[[gnu::alias("cudaLaunchKernel")]] decltype(cudaLaunchKernel) __cudaLaunchKernel;

cudaError_t cudaSetDevice(int device) {
  std::ostringstream ptx;
  ptx << std::ifstream(KILN_QUICK_PTX).rdbuf();
  CUcontext context = nullptr;
  status(cuInit(0));
  status(cuDevicePrimaryCtxRetain(&context, device));
  status(cuCtxPushCurrent(context));
  status(cuModuleLoadDataEx(&module, ptx.str().c_str(), 0, nullptr, nullptr));
  return last_error;
}
cudaError_t cudaDeviceReset() {
  CUcontext context = nullptr;
  status(cuModuleUnload(module));
  status(cuCtxPopCurrent(&context));
  status(cuDevicePrimaryCtxRelease(0));
  return last_error;
}
cudaError_t cudaGetLastError() { return last_error; }
const char* cudaGetErrorString(cudaError_t error) {
  const char* name = "an unknown error";
  cuGetErrorName(static_cast<CUresult>(error), &name);
  return name;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return status(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device));
}

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return status(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(data), bytes));
}
cudaError_t cudaFree(void* data) { return status(cuMemFree(address(data))); }
cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned flags) {
  return status(cuMemHostAlloc(data, bytes, flags));
}
cudaError_t cudaFreeHost(void* data) { return status(cuMemFreeHost(data)); }
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                            CUstream stream) {
  return status(cuMemcpyAsync(address(to), address(from), bytes, stream));
}
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, CUstream stream) {
  return status(cuMemsetD8Async(address(to), value, bytes, stream));
}

cudaError_t cudaStreamCreateWithFlags(CUstream* stream, unsigned flags) {
  return status(cuStreamCreate(stream, flags));
}
cudaError_t cudaStreamDestroy(CUstream stream) { return status(cuStreamDestroy(stream)); }
cudaError_t cudaStreamSynchronize(CUstream stream) { return status(cuStreamSynchronize(stream)); }
// The stand-in has one mode. The others differ only in what they forbid during a capture.
cudaError_t cudaStreamBeginCapture(CUstream stream, cudaStreamCaptureMode) {
  return status(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
}
cudaError_t cudaStreamEndCapture(CUstream stream, CUgraph* graph) {
  return status(cuStreamEndCapture(stream, graph));
}
cudaError_t cudaGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph,
                                          unsigned long long flags) {
  return status(cuGraphInstantiateWithFlags(ready, graph, flags));
}
cudaError_t cudaGraphLaunch(CUgraphExec ready, CUstream stream) {
  return status(cuGraphLaunch(ready, stream));
}
cudaError_t cudaGraphExecDestroy(CUgraphExec ready) { return status(cuGraphExecDestroy(ready)); }
cudaError_t cudaGraphDestroy(CUgraph graph) { return status(cuGraphDestroy(graph)); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
