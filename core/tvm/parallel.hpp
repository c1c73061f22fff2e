// A library's parallel loops, on its executor's threads.
#pragma once

#include "core/tvm/abi.hpp"
#include "core/tvm/library.hpp"

namespace kiln::tvm {

/// With a `count` of 0, there is a task for each thread. Throws the first error of any.
void run_parallel(Library& library, ParallelTask task, void* data, int count);

/// Returns once all tasks of the group have come here. Throws if they never can.
void wait_at_barrier(const ParallelEnvironment& environment);

}  // namespace kiln::tvm
