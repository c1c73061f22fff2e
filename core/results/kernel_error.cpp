#include <fmt/core.h>

#include <kiln/kernel_error.hpp>

namespace kiln {

KernelError::KernelError(const std::string& kernel, const std::string& file, int line,
                         const Shape& item, const std::string& reason)
    : Error(ErrorCode::kernel_failed,
            fmt::format("{}{}: in {}{}: {}", file, line == 0 ? "" : fmt::format(":{}", line),
                        kernel, item.rank() == 0 ? "" : " at " + item.to_string(), reason)),
      texts_(std::make_shared<const Texts>(Texts{kernel, file, reason})),
      line_(line),
      item_(item) {}

}  // namespace kiln
