// What the entry points of the stand-in libcuda share: contexts, and the wrapper of every call.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <functional>

#include "tests/standins/common/runtime.hpp"

namespace standin::cuda {

inline constexpr int kMultiprocessors = 2;
inline constexpr unsigned kMaxBlockThreads = 1024;
inline constexpr unsigned kMaxBlockDepth = 64;
inline constexpr unsigned kMaxGridX = 0x7fff'ffff;
inline constexpr unsigned kMaxGridYZ = 65'535;
inline constexpr unsigned kMaxSharedBytes = 48 << 10;

/// 90 for sm_90.
int capability();
/// 12040 for 12.4.
int driver_version();

/// A call that needs cuInit and no context.
CUresult call(const char* name, CallKind kind, const std::function<void()>& body);
/// A call that needs a current context, whose device `body` gets. On a lost device it fails, after
/// acting only if it releases something.
CUresult call_in_context(const char* name, CallKind kind, const std::function<void(int)>& body);

CUresult to_result(Status status);

template <class Pointer>
Handle handle_of(Pointer pointer) {
  return reinterpret_cast<Handle>(pointer);
}

/// What an output parameter points to.
template <class T>
T& output(T* pointer) {
  if (pointer == nullptr) violate(Status::invalid_value, "an output is null");
  return *pointer;
}

template <class Pointer>
void set_handle(Pointer* pointer, Handle handle) {
  output(pointer) = reinterpret_cast<Pointer>(handle);
}

inline void check_flags(unsigned long long flags, unsigned long long known) {
  if ((flags & ~known) != 0) violate(Status::invalid_value, "unknown flags {:#x}", flags);
}

}  // namespace standin::cuda
