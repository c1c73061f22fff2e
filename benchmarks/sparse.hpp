// The sparse workload: points on a sphere are added into a field, and a stencil runs over it.
#pragma once

#include "benchmarks/workloads.hpp"

namespace kiln::bench {

inline constexpr Size kSparseFull{1 << 20, 11};
inline constexpr Size kSparseQuick{23, 3};
/// What openmp.cpp prints.
inline constexpr double kSparseCheck = 75093729;

Instance sparse(const Executor& executor, const Module& module, int points);
/// The same, in a domain ten times as wide on each axis.
Instance sparse_wide(const Executor& executor, const Module& module, int points);

struct SparseMemory {
  double touched_bytes;  ///< What the field added to the process's resident memory.
  double needed_bytes;   ///< Its active blocks and its top table.
};

/// For a device whose memory is the process's.
SparseMemory measure_sparse_memory(const Executor& executor, Size size);

}  // namespace kiln::bench
