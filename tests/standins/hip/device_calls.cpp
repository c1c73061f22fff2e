// Entry points for start-up, errors and devices.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "tests/standins/hip/api.hpp"
#include "tests/standins/hip/chip.hpp"

namespace standin::hip {
namespace {

static_assert(sizeof(hipDeviceProp_t) == 792 && offsetof(hipDeviceProp_t, gcnArchName) == 396,
              "both stand-ins give HIP 5's layout under this name");

struct ErrorInfo {
  Status status;
  hipError_t code;
  const char* name;
};

// The first line of each status gives its code.
#define STANDIN_ERROR(status, code) {Status::status, code, #code}
constexpr ErrorInfo kErrors[] = {
    STANDIN_ERROR(success, hipSuccess),
    STANDIN_ERROR(not_ready, hipErrorNotReady),
    STANDIN_ERROR(invalid_value, hipErrorInvalidValue),
    STANDIN_ERROR(invalid_handle, hipErrorInvalidHandle),
    STANDIN_ERROR(invalid_device, hipErrorInvalidDevice),
    STANDIN_ERROR(invalid_context, hipErrorInvalidContext),
    STANDIN_ERROR(invalid_image, hipErrorInvalidImage),
    STANDIN_ERROR(unsupported_image_version, hipErrorInvalidImage),
    STANDIN_ERROR(no_binary_for_gpu, hipErrorNoBinaryForGpu),
    STANDIN_ERROR(no_device, hipErrorNoDevice),
    STANDIN_ERROR(not_found, hipErrorNotFound),
    STANDIN_ERROR(not_initialized, hipErrorNotInitialized),
    STANDIN_ERROR(not_initialized, hipErrorInsufficientDriver),
    STANDIN_ERROR(not_supported, hipErrorNotSupported),
    STANDIN_ERROR(out_of_memory, hipErrorOutOfMemory),
    STANDIN_ERROR(out_of_resources, hipErrorLaunchOutOfResources),
    STANDIN_ERROR(illegal_state, hipErrorIllegalState),
    STANDIN_ERROR(capture_unsupported, hipErrorStreamCaptureUnsupported),
    STANDIN_ERROR(capture_invalidated, hipErrorStreamCaptureInvalidated),
    STANDIN_ERROR(illegal_address, hipErrorIllegalAddress),
    STANDIN_ERROR(misaligned_address, hipErrorIllegalAddress),
    STANDIN_ERROR(launch_failed, hipErrorLaunchFailure),
};
#undef STANDIN_ERROR

thread_local hipError_t last_error = hipSuccess;

hipError_t remember(hipError_t code) {
  if (code != hipSuccess && code != hipErrorNotReady) last_error = code;
  return code;
}

hipError_t code_of(Status status) {
  const auto* found = std::ranges::find(kErrors, status, &ErrorInfo::status);
  return found != std::end(kErrors) ? found->code : hipErrorUnknown;
}

hipError_t start_error() {
  if (settings().init_error != 0) return static_cast<hipError_t>(settings().init_error);
  if (settings().devices > 0) return hipSuccess;
  return major_version() >= 6 ? hipErrorNoDevice : hipErrorInvalidDevice;
}

void check_ordinal(int device) {
  if (device < 0 || device >= settings().devices) refuse(Status::invalid_device);
}

hipError_t init(unsigned flags) {
  return call("hipInit", CallKind::plain, [&] { check_flags(flags, 0); });
}

hipError_t get_version(int* version) {
  return remember(code_of(runtime().call("hipRuntimeGetVersion", CallKind::plain, [&] {
    output(version) = settings().driver_version != 0 ? settings().driver_version : kVersion;
  })));
}

const char* get_error_name(hipError_t code) {
  const auto* found = std::ranges::find(kErrors, code, &ErrorInfo::code);
  return found != std::end(kErrors) ? found->name : "hipErrorUnknown";
}

hipError_t get_last_error() { return std::exchange(last_error, hipSuccess); }

hipError_t get_device_count(int* count) {
  if (settings().devices == 0 && count != nullptr) {
    *count = 0;
    return remember(hipErrorNoDevice);
  }
  return call("hipGetDeviceCount", CallKind::plain, [&] { output(count) = settings().devices; });
}

int attribute_of(hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeMultiprocessorCount:
      return kMultiprocessors;
    case hipDeviceAttributeWarpSize:
      return static_cast<int>(Chip().wave_width());
    case hipDeviceAttributePageableMemoryAccess:
      return 0;
    default:
      violate(Status::invalid_value, "the stand-in has no attribute {}",
              static_cast<int>(attribute));
  }
}

hipError_t get_attribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return call("hipDeviceGetAttribute", CallKind::plain, [&] {
    check_ordinal(device);
    output(value) = attribute_of(attribute);
  });
}

hipError_t get_properties(hipDeviceProp_t* properties, int device) {
  return call("hipGetDeviceProperties", CallKind::plain,
              [&] { output(properties) = describe_device(device); });
}

hipError_t get_device(int* device) {
  return call("hipGetDevice", CallKind::plain, [&] { output(device) = current_device(); });
}

// It also serves to give the thread its earlier device back, which no caller could recover from.
hipError_t set_device(int device) {
  return call("hipSetDevice", CallKind::releases, [&] {
    check_ordinal(device);
    current_device() = device;
  });
}

}  // namespace

int& current_device() {
  thread_local int device = 0;
  return device;
}

hipError_t call(const char* name, CallKind kind, const std::function<void()>& body) {
  const hipError_t error = start_error();
  if (error == hipSuccess) return remember(code_of(runtime().call(name, kind, body)));
  runtime().call(name, kind, [] {});
  return remember(error);
}

hipError_t call_on_device(const char* name, CallKind kind, const std::function<void()>& body) {
  return call(name, kind, [&] {
    if (kind != CallKind::releases) runtime().check_alive(current_device());
    body();
    if (kind == CallKind::releases) runtime().check_alive(current_device());
  });
}

hipDeviceProp_t describe_device(int device) {
  check_ordinal(device);
  const Chip chip;
  hipDeviceProp_t properties{};
  fmt::format_to_n(properties.name, sizeof properties.name - 1, "HIP {} stand-in for {}",
                   major_version(), chip.name);
  chip.full_name().copy(properties.gcnArchName, sizeof properties.gcnArchName - 1);
  properties.totalGlobalMem = settings().memory_bytes;
  properties.sharedMemPerBlock = kMaxSharedBytes;
  properties.warpSize = static_cast<int>(chip.wave_width());
  properties.maxThreadsPerBlock = kMaxBlockThreads;
  properties.multiProcessorCount = kMultiprocessors;
  return properties;
}

}  // namespace standin::hip

STANDIN_EXPORT(hipInit, standin::hip::init)
STANDIN_EXPORT(hipRuntimeGetVersion, standin::hip::get_version)
STANDIN_EXPORT(hipGetErrorName, standin::hip::get_error_name)
STANDIN_EXPORT(hipGetLastError, standin::hip::get_last_error)
STANDIN_EXPORT(hipGetDeviceCount, standin::hip::get_device_count)
STANDIN_EXPORT(hipDeviceGetAttribute, standin::hip::get_attribute)
STANDIN_EXPORT(hipGetDeviceProperties, standin::hip::get_properties)
STANDIN_EXPORT(hipGetDevice, standin::hip::get_device)
STANDIN_EXPORT(hipSetDevice, standin::hip::set_device)
