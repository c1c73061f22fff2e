// Modules, and the kernels in them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <kiln/argument.hpp>
#include <kiln/export.hpp>
#include <kiln/image.hpp>
#include <kiln/range.hpp>
#include <kiln/signature.hpp>
#include <kiln/sparse_field.hpp>
#include <kiln/tensor.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace detail {
struct Access;
class KernelState;
class ModuleState;
}  // namespace detail

/// One kernel on one executor. It keeps its module alive.
class KILN_API Kernel {
 public:
  Kernel() = default;

  const Signature& signature() const;

  /// The variants that launches have needed so far, oldest first, each with the compiler's notes.
  std::vector<Entry> entries() const;

  /// Checks the arguments against the signature and queues the kernel. A kernel that has no index
  /// takes the range `{}`.
  template <Passable... Args>
  void launch(const Range& range, const Args&... args) const {
    const std::array<Argument, sizeof...(Args)> erased{Argument(args)...};
    launch(range, std::span<const Argument>(erased));
  }
  void launch(const Range& range, std::span<const Argument> arguments) const;

  /// The same, over a field's active cells or blocks.
  template <Passable... Args>
  void launch(const ActiveRange& range, const Args&... args) const {
    const std::array<Argument, sizeof...(Args)> erased{Argument(args)...};
    launch(range, std::span<const Argument>(erased));
  }
  void launch(const ActiveRange& range, std::span<const Argument> arguments) const;

  /// Runs a kernel that has no index, waits, and returns its value, whose layout must be T's.
  template <Element T, Passable... Args>
  T call(const Args&... args) const {
    const std::array<Argument, sizeof...(Args)> erased{Argument(args)...};
    std::array<std::byte, sizeof(T)> result{};
    call(erased, detail::kTypeOf<T>, result.data());
    return std::bit_cast<T>(result);
  }
  /// Writes `type.size()` bytes to `result`.
  void call(std::span<const Argument> arguments, const ElementType& type, void* result) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::KernelState> state_;
};

/// Kernels compiled or loaded together. It keeps its executor alive.
class KILN_API Module {
 public:
  Module() = default;

  const std::string& name() const;

  /// Finds "smooth", "sim::step" or "axpy<float>", or throws not_found with the names there are.
  /// Asking again for the same spelling is cheap enough to do for every launch.
  Kernel kernel(std::string_view name) const;

  std::vector<Signature> kernels() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace kiln
