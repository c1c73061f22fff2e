#include "core/graph/schedule.hpp"

#include <kiln/kernel_error.hpp>

#include "core/executor/access.hpp"
#include "core/graph/kernel_node.hpp"
#include "core/launch/kernel_state.hpp"

namespace kiln::detail {
namespace {

using Kind = GraphNode::Kind;

template <class State>
const State* state_as(const Function& function) {
  return dynamic_cast<const State*>(Access::state(function).get());
}

void queue_copies(const std::vector<GraphMemory::Copy>& copies) {
  for (const GraphMemory::Copy& copy : copies) copy.to.copy_from(copy.from);
}

}  // namespace

// A kernel's failure names its own place, and is found only later, at some other node.
template <class Action>
void Schedule::at_node(std::size_t node, const Action& action) const {
  try {
    action();
  } catch (const KernelError&) {
    throw;
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", graph_.label(node), error.what());
  }
}

Schedule::Schedule(const Executor& executor, const GraphDescription& graph,
                   const std::vector<Function>& operators, const GraphMemory& memory)
    : executor_(executor), graph_(graph), operators_(operators) {
  const std::size_t count = graph.nodes.size();
  for (std::size_t next = 0; next <= count; ++next) {
    const Recording launches = executor.record([&] {
      if (next == 0) queue_copies(memory.copies_in());
      for (; next < count && is_queued(next); ++next) at_node(next, [&] { queue(next, memory); });
      if (next == count) queue_copies(memory.copies_out());
    });
    if (launches.size() != 0) steps_.emplace_back().launches = launches;
    if (next < count) at_node(next, [&] { add_call(next, memory); });
  }
}

bool Schedule::is_queued(std::size_t node) const {
  return graph_.nodes[node].kind != Kind::call ||
         state_as<KernelFunction>(operators_[node]) != nullptr;
}

std::vector<Value> Schedule::arguments_of(std::size_t node, const GraphMemory& memory) const {
  const GraphNode& description = graph_.nodes[node];
  std::vector<Value> arguments;
  for (const std::uint32_t id : description.entries()) {
    const GraphEntry& entry = graph_.entries[id];
    const Tensor tensor = memory.entry(id);
    const std::int64_t lanes = entry.has_lanes ? entry.shape[entry.shape.rank() - 1] : 1;
    const Shape flat = entry.has_lanes ? Shape{tensor.size() / lanes, lanes} : Shape{tensor.size()};
    arguments.emplace_back(description.flattens ? tensor.reshape(flat) : tensor);
  }
  return arguments;
}

void Schedule::queue(std::size_t node, const GraphMemory& memory) const {
  const GraphNode& description = graph_.nodes[node];
  if (description.kind == Kind::copy) {
    const Tensor to = memory.entry(description.first_output);
    to.copy_from(memory.entry(description.inputs[0]).reshape(to.shape()));
  } else if (description.kind == Kind::call) {
    const KernelFunction& function = *state_as<KernelFunction>(operators_[node]);
    if (&Access::state(function.kernel())->executor() != Access::state(executor_).get()) {
      fail(ErrorCode::invalid_argument, "kernel '{}' belongs to another executor",
           description.function);
    }
    launch_node(function, description, arguments_of(node, memory));
  }
}

void Schedule::add_call(std::size_t node, const GraphMemory& memory) {
  const bool follows_library = !steps_.empty() && steps_.back().library_call;
  Step& step = steps_.emplace_back();
  step.node = node;
  step.arguments = arguments_of(node, memory);
  has_calls_ = true;
  if (const auto* function = state_as<tvm::LibraryFunction>(operators_[node])) {
    std::vector<bool> lanes;
    for (const std::uint32_t id : graph_.nodes[node].entries())
      lanes.push_back(graph_.entries[id].has_lanes);
    step.library_call.emplace(*function, step.arguments, lanes);
    step.waits = !follows_library;
  }
}

void Schedule::run() {
  if (has_calls_) Access::state(executor_)->refuse_in_recording("run a graph that calls the host");
  for (Step& step : steps_) {
    if (step.launches) {
      step.launches->replay();
    } else if (step.library_call) {
      if (step.waits) executor_.wait();
      at_node(step.node, [&] { step.library_call->run(); });
    } else {
      at_node(step.node, [&] { operators_[step.node].call(step.arguments); });
    }
  }
}

}  // namespace kiln::detail
