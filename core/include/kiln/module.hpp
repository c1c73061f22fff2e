// Modules, and the kernels and functions in them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <kiln/argument.hpp>
#include <kiln/export.hpp>
#include <kiln/function.hpp>
#include <kiln/image.hpp>
#include <kiln/range.hpp>
#include <kiln/signature.hpp>
#include <kiln/sparse_field.hpp>
#include <kiln/tensor.hpp>
#include <map>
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

/// The indices from 0 up to the number that a tensor holds when the launch's turn comes, so that
/// one launch can size the next with no wait. It serves kernels of rank 1.
class KILN_API CountedRange {
 public:
  /// `count` is a uint32 of rank 0, which the launch itself must not write.
  explicit CountedRange(Tensor count);

  const Tensor& count() const { return count_; }

 private:
  Tensor count_;
};

/// One kernel on one executor. It keeps its module alive.
class KILN_API Kernel {
 public:
  /// No kernel. Using it is an error.
  Kernel() = default;
  explicit operator bool() const { return state_ != nullptr; }

  /// What it takes and returns.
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

  /// The same, over as many items as a tensor says.
  template <Passable... Args>
  void launch(const CountedRange& range, const Args&... args) const {
    const std::array<Argument, sizeof...(Args)> erased{Argument(args)...};
    launch(range, std::span<const Argument>(erased));
  }
  void launch(const CountedRange& range, std::span<const Argument> arguments) const;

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

  /// The kernel as a packed function, whose range is the shape of its first writable view. A call
  /// queues it, and waits only to return its value. Bytes stand for a Vec, Mat or struct, and a
  /// struct of views takes an argument for each member.
  Function function() const;
  /// The same, with a range bound to it.
  Function function(const Range& range) const;
  Function function(const ActiveRange& range) const;
  Function function(const CountedRange& range) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::KernelState> state_;
};

/// Kernels compiled or loaded together, a library that TVM compiled, or any other named functions.
/// It keeps its executor and its imports alive.
class KILN_API Module {
 public:
  /// No module. Using it is an error.
  Module() = default;
  explicit operator bool() const { return state_ != nullptr; }

  /// A module of those functions, and of no executor.
  static Module from_functions(std::string name, const std::map<std::string, Function>& functions);

  /// As messages give it: its file, or the name that it was made with.
  const std::string& name() const;

  /// Finds "smooth", "sim::step" or "axpy<float>", or throws not_found with the names there are.
  /// Asking again for the same spelling is cheap enough to do for every launch.
  Kernel kernel(std::string_view name) const;

  /// Its own, without those of its imports.
  std::vector<Signature> kernels() const;

  /// A function or kernel of this module, or else of its imports, depth first. Throws not_found.
  Function function(std::string_view name) const;
  /// The same, but empty if there is none.
  Function find_function(std::string_view name, bool search_imports = true) const;
  /// Its own, without those of its imports.
  std::vector<std::string> function_names() const;

  /// Adds a module in which function() looks too. Throws if that would make a cycle.
  void import(const Module& other) const;
  std::vector<Module> imports() const;

  friend bool operator==(const Module&, const Module&) = default;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace kiln
