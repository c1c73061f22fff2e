// The part of the CUDA driver API that Kiln uses, declared here so that it builds with no toolkit.
// Enumerations are ints. A test compares all of it with cuda.h.
#pragma once

#include <array>
#include <cstddef>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUmod_st;
struct CUstream_st;

namespace kiln::cuda {

using Address = unsigned long long;

inline constexpr int kErrorInvalidValue = 1;
inline constexpr int kErrorOutOfMemory = 2;
inline constexpr int kErrorStubLibrary = 34;
inline constexpr int kErrorNoDevice = 100;
inline constexpr int kErrorNotReady = 600;
/// What a module's code can be refused with.
inline constexpr std::array kImageErrors{200, 209, 218, 221, 222, 223, 300, 302, 303, 500};
/// Those after which a context does no more work.
inline constexpr std::array kLastingErrors{4,   214, 226, 700, 702, 709, 710, 714,
                                           715, 716, 717, 718, 719, 721, 810, 911};

inline constexpr int kAttributeMaxGridX = 5;
inline constexpr int kAttributeMaxGridY = 6;
inline constexpr int kAttributeMaxGridZ = 7;
inline constexpr int kAttributeWarpSize = 10;
inline constexpr int kAttributeMultiprocessors = 16;
inline constexpr int kAttributeCapabilityMajor = 75;
inline constexpr int kAttributeCapabilityMinor = 76;
inline constexpr int kAttributePageableMemoryAccess = 88;

inline constexpr unsigned kHostAllocPortable = 1;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventDisableTiming = 2;
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogBytes = 6;
inline constexpr int kPointerDeviceAddress = 3;
inline constexpr int kCaptureRelaxed = 2;

// Each line is an exported name and its type. A launch passes its one parameter in kernelParams.
// Other libraries' streams, which may be 0, CU_STREAM_LEGACY or CU_STREAM_PER_THREAD, reach
// cuEventRecord and cuStreamWaitEvent. Events may belong to another device's context in the latter.
#define KILN_CUDA_REQUIRED_FUNCTIONS(X)                                                         \
  X(cuInit, int(unsigned))                                                                      \
  X(cuDriverGetVersion, int(int*))                                                              \
  X(cuGetErrorName, int(int, const char**))                                                     \
  X(cuDeviceGetCount, int(int*))                                                                \
  X(cuDeviceGet, int(int*, int))                                                                \
  X(cuDeviceGetName, int(char*, int, int))                                                      \
  X(cuDeviceGetAttribute, int(int*, int, int))                                                  \
  X(cuDeviceTotalMem_v2, int(std::size_t*, int))                                                \
  X(cuDevicePrimaryCtxRetain, int(CUctx_st**, int))                                             \
  X(cuDevicePrimaryCtxRelease_v2, int(int))                                                     \
  X(cuCtxGetCurrent, int(CUctx_st**))                                                           \
  X(cuCtxPushCurrent_v2, int(CUctx_st*))                                                        \
  X(cuCtxPopCurrent_v2, int(CUctx_st**))                                                        \
  X(cuMemAlloc_v2, int(kiln::cuda::Address*, std::size_t))                                      \
  X(cuMemFree_v2, int(kiln::cuda::Address))                                                     \
  X(cuMemHostAlloc, int(void**, std::size_t, unsigned))                                         \
  X(cuMemFreeHost, int(void*))                                                                  \
  X(cuMemcpyAsync, int(kiln::cuda::Address, kiln::cuda::Address, std::size_t, CUstream_st*))    \
  X(cuMemsetD8Async, int(kiln::cuda::Address, unsigned char, std::size_t, CUstream_st*))        \
  X(cuModuleLoadDataEx, int(CUmod_st**, const void*, unsigned, int*, void**))                   \
  X(cuModuleUnload, int(CUmod_st*))                                                             \
  X(cuModuleGetFunction, int(CUfunc_st**, CUmod_st*, const char*))                              \
  X(cuLaunchKernel, int(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                        unsigned, CUstream_st*, void**, void**))                                \
  X(cuStreamCreate, int(CUstream_st**, unsigned))                                               \
  X(cuStreamDestroy_v2, int(CUstream_st*))                                                      \
  X(cuStreamSynchronize, int(CUstream_st*))                                                     \
  X(cuStreamWaitEvent, int(CUstream_st*, CUevent_st*, unsigned))                                \
  X(cuEventCreate, int(CUevent_st**, unsigned))                                                 \
  X(cuEventDestroy_v2, int(CUevent_st*))                                                        \
  X(cuEventRecord, int(CUevent_st*, CUstream_st*))                                              \
  X(cuEventQuery, int(CUevent_st*))                                                             \
  X(cuEventSynchronize, int(CUevent_st*))

// A driver without one of these loses only the feature that needs it.
#define KILN_CUDA_OPTIONAL_FUNCTIONS(X)                                                  \
  X(cuEventElapsedTime, int(float*, CUevent_st*, CUevent_st*))                           \
  X(cuOccupancyMaxPotentialBlockSize,                                                    \
    int(int*, int*, CUfunc_st*, std::size_t (*)(int), std::size_t, int))                 \
  X(cuPointerGetAttribute, int(void*, int, kiln::cuda::Address))                         \
  X(cuStreamBeginCapture_v2, int(CUstream_st*, int))                                     \
  X(cuStreamEndCapture, int(CUstream_st*, CUgraph_st**))                                 \
  X(cuGraphInstantiateWithFlags, int(CUgraphExec_st**, CUgraph_st*, unsigned long long)) \
  X(cuGraphLaunch, int(CUgraphExec_st*, CUstream_st*))                                   \
  X(cuGraphDestroy, int(CUgraph_st*))                                                    \
  X(cuGraphExecDestroy, int(CUgraphExec_st*))

}  // namespace kiln::cuda
