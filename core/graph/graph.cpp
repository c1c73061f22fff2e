#include <kiln/graph.hpp>
#include <kiln/log.hpp>
#include <mutex>
#include <set>
#include <unordered_map>

#include "core/graph/params_format.hpp"
#include "core/graph/ports.hpp"
#include "core/graph/schedule.hpp"
#include "core/tensor/storage.hpp"
#include "platform/text.hpp"

namespace kiln {
namespace detail {
namespace {

std::vector<Function> find_operators(const GraphDescription& graph, const Module& module) {
  std::vector<Function> operators(graph.nodes.size());
  std::unordered_map<std::string_view, Function> found;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const GraphNode& node = graph.nodes[index];
    if (node.kind != GraphNode::Kind::call) continue;
    try {
      Function& function = found[node.function];
      if (!function) function = module.function(node.function);
      operators[index] = function;
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", graph.label(index), error.what());
    }
  }
  return operators;
}

}  // namespace

class GraphState {
 public:
  GraphState(Executor owner, GraphDescription description, const Module& module)
      : executor(std::move(owner)),
        graph(std::move(description)),
        inputs(graph, graph.inputs, "input"),
        outputs(graph, graph.outputs, "output"),
        operators(find_operators(graph, module)),
        memory(executor, graph),
        is_bound(graph.inputs.size()),
        is_set(graph.inputs.size()) {
    for (std::size_t position = 0; position < graph.inputs.size(); ++position) update(position);
    prepare();
  }

  std::shared_ptr<Schedule> prepare() {
    if (!schedule) schedule = std::make_shared<Schedule>(executor, graph, operators, memory);
    return schedule;
  }

  void bind_input(std::size_t position, const Tensor& tensor) {
    if (memory.bind_input(position, tensor)) schedule.reset();
    is_bound[position] = static_cast<bool>(tensor);
    update(position);
  }

  /// Lets `write` set an input's own storage.
  template <class Write>
  void set_input(std::size_t position, const Write& write) {
    bind_input(position, {});
    write(memory.input(position));
    is_set[position] = true;
    update(position);
  }

  void check_bindable(const Ports& ports, std::size_t position, const Tensor& tensor) const {
    if (!tensor) return;
    ports.check_fits(position, tensor);
    if (&executor_of(tensor) != Access::state(executor).get())
      ports.refuse(position, "the tensor to bind belongs to another executor");
    if (!tensor.is_contiguous()) ports.refuse(position, "the tensor to bind is not row-major");
  }

  void update(std::size_t position) {
    if (is_bound[position] || is_set[position] || !graph.entries[graph.inputs[position]].is_read) {
      missing.erase(position);
    } else {
      missing.insert(position);
    }
  }

  const Executor executor;
  const GraphDescription graph;
  const Ports inputs;
  const Ports outputs;
  const std::vector<Function> operators;

  std::recursive_mutex mutex;  ///< For the rest. An operator may use its own graph.
  GraphMemory memory;
  std::shared_ptr<Schedule> schedule;
  std::vector<bool> is_bound;
  std::vector<bool> is_set;
  std::set<std::size_t> missing;
  std::set<std::size_t> params;
};

}  // namespace detail

namespace {

detail::GraphState& state_of(const std::shared_ptr<detail::GraphState>& state) {
  return detail::required(state, "Graph");
}

}  // namespace

Graph::Graph(const Executor& executor, std::string_view json, const Module& operators,
             const GraphOptions& options) {
  detail::ExecutorState& owner = detail::required(detail::Access::state(executor), "Executor");
  owner.refuse_in_recording("make a graph");
  state_ =
      std::make_shared<detail::GraphState>(detail::Access::executor(owner.shared_from_this()),
                                           detail::read_graph(json, options.max_bytes), operators);
}

const std::vector<GraphPort>& Graph::inputs() const { return state_of(state_).inputs.all(); }

const std::vector<GraphPort>& Graph::outputs() const { return state_of(state_).outputs.all(); }

std::size_t Graph::input_index(PortKey input) const {
  return state_of(state_).inputs.position_of(input);
}

std::size_t Graph::output_index(PortKey output) const {
  return state_of(state_).outputs.position_of(output);
}

void Graph::set_input(PortKey input, const Tensor& tensor) const {
  const std::size_t position = input_index(input);
  state_->inputs.check_fits(position, tensor);
  const std::scoped_lock lock(state_->mutex);
  state_->set_input(position, [&](const Tensor& own) { own.copy_from(tensor); });
}

void Graph::load_params(Bytes blob) const {
  const detail::Ports& ports = state_of(state_).inputs;
  const std::vector<detail::StoredTensor> tensors = detail::decode_params(blob);
  std::vector<std::string> unknown;
  for (const detail::StoredTensor& stored : tensors) {
    if (ports.contains(stored.name)) {
      ports.check_fits(ports.position_of(stored.name), stored.dtype, stored.shape);
    } else {
      unknown.emplace_back(stored.name);
    }
  }
  if (!unknown.empty())
    log_message(LogLevel::warning,
                "the graph has no input for these parameters: " + platform::abridged(unknown));
  const std::scoped_lock lock(state_->mutex);
  for (const detail::StoredTensor& stored : tensors) {
    if (!ports.contains(stored.name)) continue;
    const std::size_t position = ports.position_of(stored.name);
    state_->set_input(position, [&](const Tensor& own) { own.copy_from_bytes(stored.bytes); });
    state_->params.insert(position);
  }
}

Params Graph::params() const {
  const std::scoped_lock lock(state_of(state_).mutex);
  Params params;
  for (const std::size_t position : state_->params)
    params[inputs()[position].name] = state_->memory.input(position);
  return params;
}

void Graph::bind_input(PortKey input, const Tensor& tensor) const {
  const std::size_t position = input_index(input);
  state_->check_bindable(state_->inputs, position, tensor);
  const std::scoped_lock lock(state_->mutex);
  state_->bind_input(position, tensor);
}

void Graph::bind_output(PortKey output, const Tensor& tensor) const {
  const std::size_t position = output_index(output);
  state_->check_bindable(state_->outputs, position, tensor);
  if (tensor.is_read_only()) state_->outputs.refuse(position, "the tensor to bind is read-only");
  const std::scoped_lock lock(state_->mutex);
  if (state_->memory.bind_output(position, tensor)) state_->schedule.reset();
}

Tensor Graph::get_input(PortKey input) const {
  const std::size_t position = input_index(input);
  const std::scoped_lock lock(state_->mutex);
  if (!state_->is_bound[position]) state_->set_input(position, [](const Tensor& /*own*/) {});
  return state_->memory.input(position);
}

Tensor Graph::get_output(PortKey output) const {
  const std::size_t position = output_index(output);
  const std::scoped_lock lock(state_->mutex);
  return state_->memory.output(position);
}

void Graph::run() const {
  const std::scoped_lock lock(state_of(state_).mutex);
  if (!state_->missing.empty()) {
    std::vector<std::string> names;
    for (const std::size_t position : state_->missing) names.push_back(inputs()[position].name);
    fail(ErrorCode::invalid_state, "cannot run the graph, since these inputs were never set: {}",
         platform::abridged(names));
  }
  state_->prepare()->run();
}

}  // namespace kiln
