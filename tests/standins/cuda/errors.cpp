// CUDA's codes and their names.
#include <array>

#include "tests/standins/cuda/driver.hpp"

namespace standin::cuda {
namespace {

struct Code {
  Status status;
  CUresult result;
  const char* name;
};

#define CODE(status, name) \
  Code { Status::status, CUDA_##name, "CUDA_" #name }
constexpr std::array kCodes{
    CODE(success, SUCCESS),
    CODE(not_ready, ERROR_NOT_READY),
    CODE(invalid_value, ERROR_INVALID_VALUE),
    CODE(invalid_handle, ERROR_INVALID_HANDLE),
    CODE(invalid_device, ERROR_INVALID_DEVICE),
    CODE(invalid_context, ERROR_INVALID_CONTEXT),
    CODE(invalid_image, ERROR_INVALID_PTX),
    CODE(unsupported_image_version, ERROR_UNSUPPORTED_PTX_VERSION),
    CODE(no_binary_for_gpu, ERROR_NO_BINARY_FOR_GPU),
    CODE(no_device, ERROR_NO_DEVICE),
    CODE(not_found, ERROR_NOT_FOUND),
    CODE(not_initialized, ERROR_NOT_INITIALIZED),
    CODE(not_supported, ERROR_NOT_SUPPORTED),
    CODE(out_of_memory, ERROR_OUT_OF_MEMORY),
    CODE(out_of_resources, ERROR_LAUNCH_OUT_OF_RESOURCES),
    CODE(illegal_state, ERROR_ILLEGAL_STATE),
    CODE(capture_unsupported, ERROR_STREAM_CAPTURE_UNSUPPORTED),
    CODE(capture_invalidated, ERROR_STREAM_CAPTURE_INVALIDATED),
    CODE(unknown, ERROR_UNKNOWN),
    CODE(illegal_address, ERROR_ILLEGAL_ADDRESS),
    CODE(misaligned_address, ERROR_MISALIGNED_ADDRESS),
    CODE(launch_failed, ERROR_LAUNCH_FAILED),
};
#undef CODE

CUresult get_error_name(CUresult result, const char** name) {
  if (settings().init_error == CUDA_ERROR_STUB_LIBRARY) return CUDA_ERROR_STUB_LIBRARY;
  return to_result(runtime().call("cuGetErrorName", CallKind::plain, [&] {
    output(name) = nullptr;
    for (const Code& code : kCodes) {
      if (code.result == result) *name = code.name;
    }
    if (*name == nullptr) refuse(Status::invalid_value);
  }));
}

}  // namespace

CUresult to_result(Status status) {
  for (const Code& code : kCodes) {
    if (code.status == status) return code.result;
  }
  return CUDA_ERROR_UNKNOWN;
}

}  // namespace standin::cuda

STANDIN_EXPORT(cuGetErrorName, standin::cuda::get_error_name)
