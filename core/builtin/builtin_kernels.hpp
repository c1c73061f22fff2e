// The kernels of kernels.cpp on one executor, and fills and copies as launches of them.
#pragma once

#include <array>
#include <map>
#include <string>

#include "core/launch/kernel_state.hpp"
#include "core/tensor/walk.hpp"

namespace kiln::detail {

/// Tensors given to it are of its executor, and not empty.
class BuiltinKernels {
 public:
  explicit BuiltinKernels(ExecutorState& executor);

  /// Repeats `pattern` through `to`. Returns false, having done nothing, unless the pattern
  /// itself repeats within a word that fits the tensor's layout.
  bool try_fill(const Tensor& to, std::span<const std::byte> pattern);

  /// The two have one shape and element size, and do not overlap. See LaunchOptions::transfer.
  void copy(const Tensor& to, const Tensor& from, bool transfer = false);

  /// One of field_*.hpp, without its namespaces.
  KernelState& field_kernel(std::string_view name) const {
    return *field_kernels_.find(name)->second;
  }
  /// One of algorithm*.hpp, without "kiln::algorithms::".
  KernelState& algorithm_kernel(std::string_view name) const {
    return *algorithm_kernels_.find(name)->second;
  }

 private:
  /// By the logarithm of the word's size, and then by whether it is the strided kernel.
  using Family = std::array<std::array<KernelState*, 2>, 4>;

  Family family(std::string_view name);

  std::shared_ptr<LoadedProgram> program_;
  Family fills_;
  Family copies_;
  std::map<std::string, KernelState*, std::less<>> field_kernels_;
  std::map<std::string, KernelState*, std::less<>> algorithm_kernels_;
};

}  // namespace kiln::detail
