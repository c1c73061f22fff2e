// Allocation and copies.
#include "tests/standins/cuda/driver.hpp"

namespace standin::cuda {
namespace {

CUresult allocate(CUdeviceptr* address, std::size_t bytes) {
  return call_in_context("cuMemAlloc_v2", CallKind::allocates, [&](int device) {
    output(address) = runtime().memory.allocate(device, bytes);
  });
}

CUresult free(CUdeviceptr address) {
  return call_in_context("cuMemFree_v2", CallKind::releases,
                         [&](int) { runtime().memory.free(address); });
}

CUresult allocate_pinned(void** address, std::size_t bytes, unsigned flags) {
  return call_in_context("cuMemHostAlloc", CallKind::allocates, [&](int) {
    check_flags(flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    // With unified addressing, all pinned memory is mapped.
    output(address) = runtime().memory.allocate_pinned(bytes, true);
  });
}

CUresult free_pinned(void* address) {
  return call_in_context("cuMemFreeHost", CallKind::releases,
                         [&](int) { runtime().memory.free_pinned(address); });
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return call_in_context("cuMemcpyAsync", CallKind::plain, [&](int device) {
    runtime().copy(device, handle_of(stream), to, from, bytes, Direction::inferred);
  });
}

CUresult fill(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return call_in_context("cuMemsetD8Async", CallKind::plain, [&](int device) {
    runtime().fill(device, handle_of(stream), to, value, 1, bytes);
  });
}

CUresult get_pointer_attribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call_in_context("cuPointerGetAttribute", CallKind::plain, [&](int device) {
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
      violate(Status::invalid_value, "unknown attribute {}", static_cast<int>(attribute));
    }
    if (runtime().memory.try_translate(device, address, 1) == nullptr) {
      refuse(Status::invalid_value);
    }
    output(static_cast<CUdeviceptr*>(value)) = address;
  });
}

}  // namespace
}  // namespace standin::cuda

STANDIN_EXPORT(cuMemAlloc_v2, standin::cuda::allocate)
STANDIN_EXPORT(cuMemFree_v2, standin::cuda::free)
STANDIN_EXPORT(cuMemHostAlloc, standin::cuda::allocate_pinned)
STANDIN_EXPORT(cuMemFreeHost, standin::cuda::free_pinned)
STANDIN_EXPORT(cuMemcpyAsync, standin::cuda::copy)
STANDIN_EXPORT(cuMemsetD8Async, standin::cuda::fill)
STANDIN_EXPORT(cuPointerGetAttribute, standin::cuda::get_pointer_attribute)
