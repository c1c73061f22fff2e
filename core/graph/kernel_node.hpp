#pragma once

#include "core/graph/description.hpp"
#include "core/packed/kernel_function.hpp"

namespace kiln::detail {

/// Queues a node's kernel. `tensors` are the node's inputs and then its outputs.
///
/// Read-only views take the inputs in order, and the other views and the reductions the outputs.
/// If their numbers do not agree with the node's, the tensors go in order. Numbers and the range
/// come from the node's attributes, and a reduction that is an output starts afresh.
void launch_node(const KernelFunction& function, const GraphNode& node, Values tensors);

}  // namespace kiln::detail
