#include "core/graph/graph_memory.hpp"

#include <algorithm>

#include "core/tensor/storage.hpp"

namespace kiln::detail {
namespace {

constexpr DataType kByte = DataType::scalar(TypeKind::unsigned_int, 1);

bool overlaps_any(const Tensor& tensor, const std::vector<Tensor>& others) {
  return std::ranges::any_of(others, [&](const Tensor& other) {
    return other && &other != &tensor && interval_of(tensor).overlaps(interval_of(other));
  });
}

}  // namespace

GraphMemory::GraphMemory(const Executor& executor, const GraphDescription& graph)
    : graph_(graph),
      storage_(graph.storage_bytes.size()),
      bound_inputs_(graph.inputs.size()),
      bound_outputs_(graph.outputs.size()) {
  for (const GraphEntry& entry : graph.entries) {
    const std::uint64_t bytes = graph.storage_bytes[entry.storage];
    if (storage_[entry.storage] || entry.bytes != bytes) continue;
    try {
      storage_[entry.storage] = executor.zeros({bytes}, kByte);
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", graph.label(entry.node), error.what());
    }
  }
}

bool GraphMemory::bind(Tensor& binding, const Tensor& tensor) {
  if (Access::storage(binding) == Access::storage(tensor) &&
      Access::offset(binding) == Access::offset(tensor) &&
      binding.is_read_only() == tensor.is_read_only()) {
    return false;
  }
  binding = tensor;
  placement_.reset();
  return true;
}

bool GraphMemory::bind_input(std::size_t position, const Tensor& tensor) {
  return bind(bound_inputs_[position], tensor);
}

bool GraphMemory::bind_output(std::size_t position, const Tensor& tensor) {
  return bind(bound_outputs_[position], tensor);
}

Tensor GraphMemory::view(const Placement& placement, std::uint32_t id) const {
  const GraphEntry& entry = graph_.entries[id];
  const auto bound = placement.roots.find(entry.root);
  const Tensor& memory =
      bound != placement.roots.end() ? bound->second : storage_[graph_.entries[entry.root].storage];
  return Access::view(Access::storage(memory), Access::offset(memory), entry.dtype, entry.shape,
                      row_major_strides(entry.shape), memory.is_read_only());
}

// Binding never changes a result. Where using a tensor in place could, it is copied.
const GraphMemory::Placement& GraphMemory::placement() const {
  if (placement_) return *placement_;
  Placement placed;
  for (std::size_t position = 0; position < bound_inputs_.size(); ++position) {
    const Tensor& tensor = bound_inputs_[position];
    const std::uint32_t id = graph_.inputs[position];
    if (!tensor) continue;
    if (graph_.entries[id].is_pinned || overlaps_any(tensor, storage_) ||
        overlaps_any(tensor, bound_outputs_)) {
      placed.copies_in.push_back({view(placed, id), tensor});
    } else {
      placed.roots[id] = tensor;
    }
  }
  for (std::size_t position = 0; position < bound_outputs_.size(); ++position) {
    const Tensor& tensor = bound_outputs_[position];
    if (!tensor) continue;
    const std::uint32_t id = graph_.outputs[position];
    const std::uint32_t root = graph_.entries[id].root;
    const bool is_input = graph_.nodes[graph_.entries[root].node].kind == GraphNode::Kind::input;
    if (is_input || graph_.entries[root].is_pinned || overlaps_any(tensor, storage_) ||
        overlaps_any(tensor, bound_outputs_) || !placed.roots.try_emplace(root, tensor).second) {
      placed.copies_out.push_back({tensor, view(placed, id)});
    }
  }
  return placement_.emplace(std::move(placed));
}

Tensor GraphMemory::entry(std::uint32_t id) const { return view(placement(), id); }

Tensor GraphMemory::input(std::size_t position) const {
  return bound_inputs_[position] ? bound_inputs_[position] : view({}, graph_.inputs[position]);
}

Tensor GraphMemory::output(std::size_t position) const {
  return bound_outputs_[position] ? bound_outputs_[position] : entry(graph_.outputs[position]);
}

const std::vector<GraphMemory::Copy>& GraphMemory::copies_in() const {
  return placement().copies_in;
}

const std::vector<GraphMemory::Copy>& GraphMemory::copies_out() const {
  return placement().copies_out;
}

}  // namespace kiln::detail
