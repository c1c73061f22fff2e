// The part of the HIP 5, 6 and 7 runtimes that Kiln uses, declared here so that it builds without
// their headers. Enumerations are ints. A test compares all of it with hip_runtime_api.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct hipGraphExec;
struct ihipEvent_t;
struct ihipGraph;
struct ihipModule_t;
struct ihipModuleSymbol_t;
struct ihipStream_t;

namespace kiln::hip {

inline constexpr int kErrorInvalidValue = 1;
inline constexpr int kErrorOutOfMemory = 2;
inline constexpr int kErrorNoDevice = 100;
inline constexpr int kErrorInvalidDevice = 101;
inline constexpr int kErrorNotReady = 600;
/// What a module's code can be refused with.
inline constexpr std::array kImageErrors{200, 209, 218, 300, 302, 303, 500};
/// Those after which a device does no more work.
inline constexpr std::array kLastingErrors{4, 214, 700, 702, 709, 710, 719};

inline constexpr int kAttributeMultiprocessors = 63;
inline constexpr int kAttributePageableMemoryAccess = 65;
inline constexpr int kAttributeWarpSize = 87;

inline constexpr unsigned kHostMallocPortable = 1;
inline constexpr unsigned kHostMallocCoherent = 0x40000000;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventDisableTiming = 2;
inline constexpr int kMemcpyDefault = 4;
inline constexpr int kCaptureRelaxed = 2;

inline constexpr std::uintptr_t kLaunchBufferPointer = 1;
inline constexpr std::uintptr_t kLaunchBufferSize = 2;
inline constexpr std::uintptr_t kLaunchEnd = 3;

/// Where hipDeviceProp_t has what Kiln reads. Its name comes first in every version.
struct PropertiesLayout {
  std::size_t bytes;
  std::size_t memory_offset;  ///< totalGlobalMem
  std::size_t chip_offset;    ///< gcnArchName
};
inline constexpr std::size_t kPropertiesTextBytes = 256;
inline constexpr PropertiesLayout kPropertiesR0000{792, 256, 396};
inline constexpr PropertiesLayout kPropertiesR0600{1472, 288, 1160};

/// hipPointerAttribute_t. For plain host memory, HIP 5 fails and later ones give null addresses.
struct PointerAttributes {
  int type;
  int device;
  void* device_address;
  void* host_address;
  int is_managed;
  unsigned flags;
};

// Each line is an exported name and its type. A launch passes its parameter in `extra`. Other
// libraries' streams, which may be null or hipStreamPerThread, reach hipEventRecord and
// hipStreamWaitEvent. Events may belong to another device in the latter.
#define KILN_HIP_REQUIRED_FUNCTIONS(X)                                                       \
  X(hipInit, int(unsigned))                                                                  \
  X(hipRuntimeGetVersion, int(int*))                                                         \
  X(hipGetErrorName, const char*(int))                                                       \
  X(hipGetLastError, int())                                                                  \
  X(hipGetDeviceCount, int(int*))                                                            \
  X(hipDeviceGetAttribute, int(int*, int, int))                                              \
  X(hipGetDevice, int(int*))                                                                 \
  X(hipSetDevice, int(int))                                                                  \
  X(hipMalloc, int(void**, std::size_t))                                                     \
  X(hipFree, int(void*))                                                                     \
  X(hipHostMalloc, int(void**, std::size_t, unsigned))                                       \
  X(hipHostFree, int(void*))                                                                 \
  X(hipMemcpyAsync, int(void*, const void*, std::size_t, int, ihipStream_t*))                \
  X(hipMemsetAsync, int(void*, int, std::size_t, ihipStream_t*))                             \
  X(hipModuleLoadData, int(ihipModule_t**, const void*))                                     \
  X(hipModuleUnload, int(ihipModule_t*))                                                     \
  X(hipModuleGetFunction, int(ihipModuleSymbol_t**, ihipModule_t*, const char*))             \
  X(hipModuleLaunchKernel, int(ihipModuleSymbol_t*, unsigned, unsigned, unsigned, unsigned,  \
                               unsigned, unsigned, unsigned, ihipStream_t*, void**, void**)) \
  X(hipStreamCreateWithFlags, int(ihipStream_t**, unsigned))                                 \
  X(hipStreamDestroy, int(ihipStream_t*))                                                    \
  X(hipStreamSynchronize, int(ihipStream_t*))                                                \
  X(hipStreamWaitEvent, int(ihipStream_t*, ihipEvent_t*, unsigned))                          \
  X(hipEventCreateWithFlags, int(ihipEvent_t**, unsigned))                                   \
  X(hipEventDestroy, int(ihipEvent_t*))                                                      \
  X(hipEventRecord, int(ihipEvent_t*, ihipStream_t*))                                        \
  X(hipEventQuery, int(ihipEvent_t*))                                                        \
  X(hipEventSynchronize, int(ihipEvent_t*))

// A runtime without one of these loses only the feature that needs it. It must have one of the
// first two: HIP 6 and later have the second, and keep HIP 5's layout in the first.
#define KILN_HIP_OPTIONAL_FUNCTIONS(X)                                                 \
  X(hipGetDeviceProperties, int(void*, int))                                           \
  X(hipGetDevicePropertiesR0600, int(void*, int))                                      \
  X(hipEventElapsedTime, int(float*, ihipEvent_t*, ihipEvent_t*))                      \
  X(hipModuleOccupancyMaxPotentialBlockSize,                                           \
    int(int*, int*, ihipModuleSymbol_t*, std::size_t, int))                            \
  X(hipPointerGetAttributes, int(kiln::hip::PointerAttributes*, const void*))          \
  X(hipStreamBeginCapture, int(ihipStream_t*, int))                                    \
  X(hipStreamEndCapture, int(ihipStream_t*, ihipGraph**))                              \
  X(hipGraphInstantiateWithFlags, int(hipGraphExec**, ihipGraph*, unsigned long long)) \
  X(hipGraphLaunch, int(hipGraphExec*, ihipStream_t*))                                 \
  X(hipGraphDestroy, int(ihipGraph*))                                                  \
  X(hipGraphExecDestroy, int(hipGraphExec*))

}  // namespace kiln::hip
