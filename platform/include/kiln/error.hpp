#pragma once

#include <cstdint>
#include <kiln/export.hpp>
#include <stdexcept>
#include <string>

namespace kiln {

/// What went wrong. The numbers never change.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,    ///< A value, shape or type that the call cannot take.
  invalid_state = 2,       ///< A call that is not allowed now, such as a wait inside a recording.
  not_found = 3,           ///< No kernel, module or file has that name.
  compile_failed = 4,      ///< The message holds the compiler's diagnostics.
  kernel_failed = 5,       ///< An assert, bounds check or integer division failed in a kernel.
  out_of_memory = 6,       ///< The executor stays usable.
  device_unavailable = 7,  ///< The device cannot be opened on this machine.
  device_lost = 8,         ///< The device stopped working, for good.
  unsupported = 9,         ///< This device or installation lacks the ability.
  invalid_file = 10,       ///< A file is truncated, damaged, too new or past a limit.
  io = 11,                 ///< The operating system refused a read or a write.
  internal = 12,           ///< A fault in Kiln itself.
  call_failed = 13,        ///< Another library's or language's function failed, with this message.
};

/// Every failure that Kiln reports.
class KILN_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace kiln
