// Kernels called with Values.
#pragma once

#include <kiln/module.hpp>
#include <variant>

namespace kiln::detail {

/// With no range, the range is the shape of the first writable view.
using BoundRange = std::variant<std::monostate, Range, ActiveRange, CountedRange>;

/// Takes a value for each parameter that is no pack, and for each such member of a pack. It
/// allocates nothing unless the kernel has a result.
Value call_kernel(const Kernel& kernel, const BoundRange& range, Values values);

class KernelFunction final : public FunctionState {
 public:
  KernelFunction(Kernel kernel, BoundRange range)
      : kernel_(std::move(kernel)), range_(std::move(range)) {}

  const Kernel& kernel() const { return kernel_; }
  const BoundRange& range() const { return range_; }

  Value call(Values arguments) override { return call_kernel(kernel_, range_, arguments); }

 private:
  Kernel kernel_;
  BoundRange range_;
};

}  // namespace kiln::detail
