#pragma once

#include <kiln/error.hpp>
#include <kiln/export.hpp>
#include <kiln/shape.hpp>
#include <memory>
#include <string>

namespace kiln {

/// A failed assert, bounds check or integer division in a kernel. Its code is kernel_failed.
class KILN_API KernelError : public Error {
 public:
  KernelError(const std::string& kernel, const std::string& file, int line, const Shape& item,
              const std::string& reason);

  /// The kernel, and the place in its source.
  const std::string& kernel() const noexcept { return texts_->kernel; }
  const std::string& file() const noexcept { return texts_->file; }
  int line() const noexcept { return line_; }
  /// The work item's index, of rank 0 for a kernel that has none.
  const Shape& item() const noexcept { return item_; }
  /// The message without its place.
  const std::string& reason() const noexcept { return texts_->reason; }

 private:
  struct Texts {
    std::string kernel;
    std::string file;
    std::string reason;
  };

  std::shared_ptr<const Texts> texts_;  // Shared, so that copying the exception cannot throw.
  int line_;
  Shape item_;
};

}  // namespace kiln
