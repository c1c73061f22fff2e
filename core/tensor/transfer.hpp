// Moves elements between tensors and row-major host memory. Transfers are never recorded, and run
// even after a kernel failed. Callers have checked that the sizes agree.
#pragma once

#include <cstddef>
#include <kiln/mark.hpp>
#include <kiln/tensor.hpp>

namespace kiln::detail {

/// Queues zeroing a contiguous tensor.
void write_zeros(const Tensor& to);

/// Reads `from` before it returns.
void write_from_host(const Tensor& to, const std::byte* from);

/// A wait.
void read_to_host(std::byte* to, const Tensor& from);

Mark read_to_host_async(std::byte* to, const Tensor& from);

/// A wait on the executor of `from`, which is not that of `to`.
void copy_across_executors(const Tensor& to, const Tensor& from);

}  // namespace kiln::detail
