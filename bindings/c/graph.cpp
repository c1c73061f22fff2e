#include "bindings/c/values.hpp"
#include "core/graph/ports.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

PortKey key_of(const KilnValue& port) { return detail::port_key(borrow(port)); }

KilnGraphPort port_of(const GraphPort& port) {
  KilnGraphPort info{port.name.c_str()};
  describe(port.dtype, port.shape, info);
  return info;
}

Tensor or_empty(KilnTensor* tensor) { return tensor != nullptr ? get(tensor) : Tensor(); }

}  // namespace

KilnStatus kiln_graph_create(KilnExecutor* executor, const char* json, size_t size,
                             KilnModule* operators, uint64_t max_bytes, KilnGraph** out) {
  return create(out, [&] {
    return Graph(get(executor), {needed(json, "json"), size}, get(operators),
                 max_bytes != 0 ? GraphOptions{max_bytes} : GraphOptions{});
  });
}

KilnStatus kiln_graph_counts(KilnGraph* graph, size_t* inputs, size_t* outputs) {
  return guarded([&] {
    needed(outputs, "outputs");
    *needed(inputs, "inputs") = get(graph).inputs().size();
    *outputs = get(graph).outputs().size();
  });
}

KilnStatus kiln_graph_input_info(KilnGraph* graph, size_t position, KilnGraphPort* out) {
  return guarded([&] {
    *needed(out, "out") = port_of(get(graph).inputs()[get(graph).input_index(position)]);
  });
}

KilnStatus kiln_graph_output_info(KilnGraph* graph, size_t position, KilnGraphPort* out) {
  return guarded([&] {
    *needed(out, "out") = port_of(get(graph).outputs()[get(graph).output_index(position)]);
  });
}

KilnStatus kiln_graph_set_input(KilnGraph* graph, KilnValue port, KilnTensor* tensor) {
  return guarded([&] { get(graph).set_input(key_of(port), get(tensor)); });
}

KilnStatus kiln_graph_bind_input(KilnGraph* graph, KilnValue port, KilnTensor* tensor) {
  return guarded([&] { get(graph).bind_input(key_of(port), or_empty(tensor)); });
}

KilnStatus kiln_graph_bind_output(KilnGraph* graph, KilnValue port, KilnTensor* tensor) {
  return guarded([&] { get(graph).bind_output(key_of(port), or_empty(tensor)); });
}

KilnStatus kiln_graph_get_input(KilnGraph* graph, KilnValue port, KilnTensor** out) {
  return create(out, [&] { return get(graph).get_input(key_of(port)); });
}

KilnStatus kiln_graph_get_output(KilnGraph* graph, KilnValue port, KilnTensor** out) {
  return create(out, [&] { return get(graph).get_output(key_of(port)); });
}

KilnStatus kiln_graph_load_params(KilnGraph* graph, const void* data, size_t size) {
  return guarded([&] { get(graph).load_params(bytes(data, size)); });
}

KilnStatus kiln_graph_run(KilnGraph* graph) {
  return guarded([&] { get(graph).run(); });
}

KilnStatus kiln_graph_as_module(KilnGraph* graph, KilnModule** out) {
  return create(out, [&] { return get(graph).as_module(); });
}

KilnStatus kiln_load_params(KilnExecutor* executor, const void* data, size_t size,
                            KilnStatus (*visit)(void* context, const char* name,
                                                KilnTensor* tensor),
                            void* context) {
  return guarded([&] {
    needed(visit, "visit");
    for (const auto& entry : load_params(get(executor), bytes(data, size))) {
      const Owned<KilnTensor> tensor = make<KilnTensor>(entry.second);
      call_back([&] { return visit(context, entry.first.c_str(), tensor.get()); });
    }
  });
}

KilnStatus kiln_save_params(const char* const* names, KilnTensor* const* tensors, size_t count,
                            KilnValue* blob) {
  return guarded([&] {
    needed(blob, "blob");
    *blob = give(save_params(by_name(names, tensors, count)));
  });
}
