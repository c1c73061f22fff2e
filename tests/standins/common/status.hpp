// How a call of a stand-in fails. Each vendor's part turns a Status into its own code.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

namespace standin {

enum class Status {
  success,
  not_ready,
  invalid_value,
  invalid_handle,
  invalid_device,
  invalid_context,
  invalid_image,
  unsupported_image_version,
  no_binary_for_gpu,
  no_device,
  not_found,
  not_initialized,
  not_supported,
  out_of_memory,
  out_of_resources,
  illegal_state,
  capture_unsupported,
  capture_invalidated,
  unknown,
  // Faults of queued work, which last.
  illegal_address,
  misaligned_address,
  launch_failed,
};

/// Thrown inside a call, which then returns `status`. Thrown by queued work, it loses the device.
struct Failure {
  Status status;
  std::string violation;  ///< Empty if the caller did nothing wrong.
};

/// Ends the call with an error that a correct program can meet.
[[noreturn]] inline void refuse(Status status) { throw Failure{status, {}}; }

/// Ends the call or the queued work, and records a violation.
template <class... Args>
[[noreturn]] void violate(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure{status, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace standin
