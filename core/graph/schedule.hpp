// A graph's operators with their arguments, ready to run.
#pragma once

#include <deque>
#include <optional>

#include "core/graph/graph_memory.hpp"
#include "core/tvm/library_function.hpp"

namespace kiln::detail {

/// It is made anew when a binding changes. Kernels and copies that follow each other are one
/// replay.
class Schedule {
 public:
  /// `operators` has a function for each node that calls one. All but `memory` must outlive it.
  Schedule(const Executor& executor, const GraphDescription& graph,
           const std::vector<Function>& operators, const GraphMemory& memory);

  void run();

 private:
  struct Step {
    std::optional<Recording> launches;
    // Or else, one node:
    std::size_t node = 0;
    std::vector<Value> arguments;
    std::optional<tvm::BoundCall> library_call;
    bool waits = false;  ///< For what an earlier step queued.
  };

  bool is_queued(std::size_t node) const;
  std::vector<Value> arguments_of(std::size_t node, const GraphMemory& memory) const;
  void queue(std::size_t node, const GraphMemory& memory) const;
  void add_call(std::size_t node, const GraphMemory& memory);
  template <class Action>
  void at_node(std::size_t node, const Action& action) const;

  const Executor& executor_;
  const GraphDescription& graph_;
  const std::vector<Function>& operators_;
  std::deque<Step> steps_;
  bool has_calls_ = false;
};

}  // namespace kiln::detail
