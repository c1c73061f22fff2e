// What the entry points of the HIP stand-ins share.
#pragma once

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include <functional>

#include "tests/standins/common/runtime.hpp"

namespace standin::hip {

/// The release that this library imitates, as hipRuntimeGetVersion() gives it.
extern const int kVersion;

inline int major_version() { return kVersion / 10'000'000; }

/// The calling thread's.
int& current_device();

/// An entry point that needs the runtime to have started, as it does at the first call.
hipError_t call(const char* name, CallKind kind, const std::function<void()>& body);

/// Such an entry point that also fails once the current device is lost.
hipError_t call_on_device(const char* name, CallKind kind, const std::function<void()>& body);

Handle handle_of(hipStream_t stream);

template <class T>
T& output(T* pointer) {
  if (pointer == nullptr) violate(Status::invalid_value, "the place for a result is null");
  return *pointer;
}

inline void check_flags(unsigned long long flags, unsigned long long known) {
  if ((flags & ~known) != 0) violate(Status::invalid_value, "unknown flags {:#x}", flags & ~known);
}

/// The body of each version's hipGetDeviceProperties.
hipDeviceProp_t describe_device(int device);

}  // namespace standin::hip
