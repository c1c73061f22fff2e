// Entry points for memory.
#include "tests/standins/hip/api.hpp"

namespace standin::hip {
namespace {

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

hipError_t allocate(void** pointer, std::size_t bytes) {
  return call_on_device("hipMalloc", CallKind::allocates, [&] {
    const std::uint64_t address =
        bytes == 0 ? 0 : runtime().memory.allocate(current_device(), bytes);
    output(pointer) = reinterpret_cast<void*>(address);
  });
}

hipError_t release(void* pointer) {
  return call_on_device("hipFree", CallKind::releases, [&] {
    if (pointer != nullptr) runtime().memory.free(address_of(pointer));
  });
}

// HIP maps pinned memory whatever the flags say.
hipError_t allocate_pinned(void** pointer, std::size_t bytes, unsigned flags) {
  return call_on_device("hipHostMalloc", CallKind::allocates, [&] {
    check_flags(flags, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    if ((flags & hipHostMallocCoherent) == 0) {
      violate(Status::invalid_value, "an event does not order pinned memory that is not coherent");
    }
    output(pointer) = bytes == 0 ? nullptr : runtime().memory.allocate_pinned(bytes, true);
  });
}

hipError_t release_pinned(void* pointer) {
  return call_on_device("hipHostFree", CallKind::releases, [&] {
    if (pointer != nullptr) runtime().memory.free_pinned(pointer);
  });
}

Direction direction_of(hipMemcpyKind kind) {
  switch (kind) {
    case hipMemcpyHostToDevice:
      return Direction::host_to_device;
    case hipMemcpyDeviceToHost:
      return Direction::device_to_host;
    case hipMemcpyDeviceToDevice:
      return Direction::device_to_device;
    case hipMemcpyDefault:
      return Direction::inferred;
    default:
      violate(Status::invalid_value, "the stand-in has no copy of kind {}", static_cast<int>(kind));
  }
}

hipError_t copy(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind,
                hipStream_t stream) {
  return call_on_device("hipMemcpyAsync", CallKind::plain, [&] {
    runtime().copy(current_device(), handle_of(stream), address_of(to), address_of(from), bytes,
                   direction_of(kind));
  });
}

hipError_t fill(void* to, int value, std::size_t bytes, hipStream_t stream) {
  return call_on_device("hipMemsetAsync", CallKind::plain, [&] {
    runtime().fill(current_device(), handle_of(stream), address_of(to), value, 1, bytes);
  });
}

hipError_t get_attributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return call("hipPointerGetAttributes", CallKind::plain, [&] {
    // HIP 6 put "unregistered" before the other types of memory, and reports it without an error.
    const int moved = major_version() >= 6 ? 1 : 0;
    const Allocation* allocation = runtime().memory.find(address_of(pointer));
    if (allocation == nullptr && moved == 0) refuse(Status::invalid_value);
    if (allocation == nullptr) {
      output(attributes) = {.device = hipInvalidDeviceId};
      return;
    }
    const int type = allocation->pinned ? hipMemoryTypeHost : hipMemoryTypeDevice;
    void* address = const_cast<void*>(pointer);
    output(attributes) = {.memoryType = static_cast<hipMemoryType>(type + moved),
                          .device = allocation->device,
                          .devicePointer = address,
                          .hostPointer = allocation->pinned ? address : nullptr};
  });
}

}  // namespace
}  // namespace standin::hip

STANDIN_EXPORT(hipMalloc, standin::hip::allocate)
STANDIN_EXPORT(hipFree, standin::hip::release)
STANDIN_EXPORT(hipHostMalloc, standin::hip::allocate_pinned)
STANDIN_EXPORT(hipHostFree, standin::hip::release_pinned)
STANDIN_EXPORT(hipMemcpyAsync, standin::hip::copy)
STANDIN_EXPORT(hipMemsetAsync, standin::hip::fill)
STANDIN_EXPORT(hipPointerGetAttributes, standin::hip::get_attributes)
