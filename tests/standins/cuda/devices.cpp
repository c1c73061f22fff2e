// Start-up, devices and their primary contexts.
#include <array>
#include <cstdio>
#include <map>

#include "tests/standins/cuda/driver.hpp"

namespace standin::cuda {
namespace {

struct Context {
  Handle handle = 0;
  int retains = 0;
};

bool initialized = false;

std::map<int, Context>& contexts() {
  static auto* const kContexts = new std::map<int, Context>;
  return *kContexts;
}

// It has no destructor, since static objects of the program may call the driver after it would run.
struct ContextStack {
  std::array<Handle, 64> handles;
  std::size_t depth;
};
thread_local ContextStack stack;

int device_of_context(Handle handle) {
  for (const auto& [device, context] : contexts()) {
    if (context.handle == handle && context.retains > 0) return device;
  }
  violate(Status::invalid_context, "{:#x} is not a retained context", handle);
}

void check_device(int device) {
  if (device < 0 || device >= settings().devices) refuse(Status::invalid_device);
}

CUresult init(unsigned flags) {
  if (settings().init_error != 0) return static_cast<CUresult>(settings().init_error);
  return to_result(runtime().call("cuInit", CallKind::plain, [&] {
    check_flags(flags, 0);
    if (settings().devices == 0) refuse(Status::no_device);
    initialized = true;
  }));
}

CUresult get_driver_version(int* version) {
  if (settings().init_error == CUDA_ERROR_STUB_LIBRARY) return CUDA_ERROR_STUB_LIBRARY;
  return to_result(runtime().call("cuDriverGetVersion", CallKind::plain,
                                  [&] { output(version) = driver_version(); }));
}

CUresult get_count(int* count) {
  return call("cuDeviceGetCount", CallKind::plain, [&] { output(count) = settings().devices; });
}

CUresult get_device(CUdevice* device, int ordinal) {
  return call("cuDeviceGet", CallKind::plain, [&] {
    check_device(ordinal);
    output(device) = ordinal;
  });
}

CUresult get_name(char* name, int length, CUdevice device) {
  return call("cuDeviceGetName", CallKind::plain, [&] {
    check_device(device);
    std::snprintf(&output(name), length, "CUDA stand-in sm_%d", capability());
  });
}

int attribute_value(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return kMaxBlockThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return kMaxGridX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return kMaxGridYZ;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return kMaxSharedBytes;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return kMultiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return capability() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return capability() % 10;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return 0;
    default:
      violate(Status::invalid_value, "unknown attribute {}", static_cast<int>(attribute));
  }
}

CUresult get_attribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call("cuDeviceGetAttribute", CallKind::plain, [&] {
    check_device(device);
    output(value) = attribute_value(attribute);
  });
}

CUresult get_total_memory(std::size_t* bytes, CUdevice device) {
  return call("cuDeviceTotalMem_v2", CallKind::plain, [&] {
    check_device(device);
    output(bytes) = settings().memory_bytes;
  });
}

CUresult retain(CUcontext* result, CUdevice device) {
  return call("cuDevicePrimaryCtxRetain", CallKind::allocates, [&] {
    check_device(device);
    Context& context = contexts()[device];
    if (context.retains == 0) context.handle = new_handle();
    set_handle(result, context.handle);
    ++context.retains;
    runtime().add_live("context", 1);
  });
}

CUresult release(CUdevice device) {
  return call("cuDevicePrimaryCtxRelease_v2", CallKind::releases, [&] {
    check_device(device);
    Context& context = contexts()[device];
    if (context.retains == 0) violate(Status::invalid_context, "the context is not retained");
    --context.retains;
    runtime().add_live("context", -1);
  });
}

CUresult get_current(CUcontext* context) {
  return call("cuCtxGetCurrent", CallKind::plain,
              [&] { set_handle(context, stack.depth > 0 ? stack.handles[stack.depth - 1] : 0); });
}

CUresult push(CUcontext context) {
  return call("cuCtxPushCurrent_v2", CallKind::plain, [&] {
    device_of_context(handle_of(context));
    if (stack.depth == stack.handles.size()) {
      violate(Status::out_of_memory, "contexts are pushed and never popped");
    }
    stack.handles[stack.depth++] = handle_of(context);
  });
}

CUresult pop(CUcontext* context) {
  return call("cuCtxPopCurrent_v2", CallKind::releases, [&] {
    if (stack.depth == 0) violate(Status::invalid_context, "no context is current");
    --stack.depth;
    if (context != nullptr) set_handle(context, stack.handles[stack.depth]);
  });
}

}  // namespace

int capability() { return settings().chip.empty() ? 90 : std::stoi(settings().chip.substr(3)); }

int driver_version() { return settings().driver_version != 0 ? settings().driver_version : 13000; }

CUresult call(const char* name, CallKind kind, const std::function<void()>& body) {
  if (settings().init_error == CUDA_ERROR_STUB_LIBRARY) return CUDA_ERROR_STUB_LIBRARY;
  return to_result(runtime().call(name, kind, [&] {
    if (!initialized) violate(Status::not_initialized, "cuInit has not succeeded");
    body();
  }));
}

CUresult call_in_context(const char* name, CallKind kind, const std::function<void(int)>& body) {
  return call(name, kind, [&] {
    if (stack.depth == 0) violate(Status::invalid_context, "no context is current");
    const int device = device_of_context(stack.handles[stack.depth - 1]);
    if (kind != CallKind::releases) runtime().check_alive(device);
    body(device);
    runtime().check_alive(device);
  });
}

}  // namespace standin::cuda

STANDIN_EXPORT(cuInit, standin::cuda::init)
STANDIN_EXPORT(cuDriverGetVersion, standin::cuda::get_driver_version)
STANDIN_EXPORT(cuDeviceGetCount, standin::cuda::get_count)
STANDIN_EXPORT(cuDeviceGet, standin::cuda::get_device)
STANDIN_EXPORT(cuDeviceGetName, standin::cuda::get_name)
STANDIN_EXPORT(cuDeviceGetAttribute, standin::cuda::get_attribute)
STANDIN_EXPORT(cuDeviceTotalMem_v2, standin::cuda::get_total_memory)
STANDIN_EXPORT(cuDevicePrimaryCtxRetain, standin::cuda::retain)
STANDIN_EXPORT(cuDevicePrimaryCtxRelease_v2, standin::cuda::release)
STANDIN_EXPORT(cuCtxGetCurrent, standin::cuda::get_current)
STANDIN_EXPORT(cuCtxPushCurrent_v2, standin::cuda::push)
STANDIN_EXPORT(cuCtxPopCurrent_v2, standin::cuda::pop)
