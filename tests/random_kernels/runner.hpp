// The ways to run a batch of random kernels.
#pragma once

#include <kiln/executor.hpp>
#include <kiln/range.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tests/random_kernels/random_kernel.hpp"

namespace kiln::random_kernels {

struct Failure {
  Shape item;
  std::string reason;
};

struct Outcome {
  std::vector<Bytes> buffers;
  std::optional<Failure> failure;
  int lanes = 1;
};

class Runner {
 public:
  virtual ~Runner() = default;

  /// Runs part or all of a kernel's range, on fresh copies of its buffers.
  virtual Outcome run(const RandomKernel& kernel, const Range& range) = 0;
};

/// Calls the kernels as plain functions, item by item up to the first failure. The host's compiler
/// builds them, with traps for undefined behaviour.
std::unique_ptr<Runner> host_runner(std::span<const RandomKernel> kernels);

/// The kernels must agree in has_bounds_checks(). On a CPU each tensor touches memory that faults.
/// A store just outside a tensor throws, on any device.
std::unique_ptr<Runner> device_runner(const Executor& executor,
                                      std::span<const RandomKernel> kernels, int lanes);

}  // namespace kiln::random_kernels
