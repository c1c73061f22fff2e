// Where a graph's entries lie: in its own storage, or in tensors that are bound to it.
#pragma once

#include <kiln/executor.hpp>
#include <unordered_map>
#include <vector>

#include "core/graph/description.hpp"

namespace kiln::detail {

class GraphMemory {
 public:
  struct Copy {
    Tensor to;
    Tensor from;
  };

  /// `graph` must outlive it. The storage starts as zeros.
  GraphMemory(const Executor& executor, const GraphDescription& graph);

  /// By position. An empty handle ends the binding. Each returns whether anything changed.
  bool bind_input(std::size_t position, const Tensor& tensor);
  bool bind_output(std::size_t position, const Tensor& tensor);

  Tensor entry(std::uint32_t id) const;
  Tensor input(std::size_t position) const;
  Tensor output(std::size_t position) const;

  /// What stands in for bindings that cannot be used in place: before the operators, and after.
  const std::vector<Copy>& copies_in() const;
  const std::vector<Copy>& copies_out() const;

 private:
  struct Placement {
    std::unordered_map<std::uint32_t, Tensor> roots;  ///< Those that lie in a bound tensor.
    std::vector<Copy> copies_in;
    std::vector<Copy> copies_out;
  };

  bool bind(Tensor& binding, const Tensor& tensor);
  const Placement& placement() const;
  Tensor view(const Placement& placement, std::uint32_t id) const;

  const GraphDescription& graph_;
  std::vector<Tensor> storage_;
  std::vector<Tensor> bound_inputs_;
  std::vector<Tensor> bound_outputs_;
  mutable std::optional<Placement> placement_;  ///< Worked out when it is next needed.
};

}  // namespace kiln::detail
