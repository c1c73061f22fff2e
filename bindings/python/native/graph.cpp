// Graphs and their parameters.
#include <nanobind/stl/variant.h>

#include "bindings/python/native/convert.hpp"

namespace kiln::python {
namespace {

using Port = std::variant<std::int64_t, std::string_view>;

PortKey key_of(const Port& port) {
  return std::visit([](auto key) { return PortKey(key); }, port);
}

template <void (Graph::*Bind)(PortKey, const Tensor&) const>
void bind_port(const Graph& graph, const Port& port, const Tensor* tensor) {
  (graph.*Bind)(key_of(port), tensor != nullptr ? *tensor : Tensor());
}

template <Tensor (Graph::*Get)(PortKey) const>
Tensor get_port(const Graph& graph, const Port& port) {
  return (graph.*Get)(key_of(port));
}

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<GraphPort>(module, "GraphPort")
      .def_ro("name", &GraphPort::name)
      .def_prop_ro("dtype", [](const GraphPort& self) { return self.dtype.name(); })
      .def_prop_ro("shape", [](const GraphPort& self) { return tuple_of(self.shape); })
      .def("__repr__", &repr_of_record);

  handle_class<Graph>(module, "Graph")
      .def(
          "__init__",
          [](Graph* self, const Executor& executor, std::string_view json, const Module& operators,
             std::uint64_t max_bytes) {
            without_gil([&] { new (self) Graph(executor, json, operators, {max_bytes}); });
          },
          "executor"_a, "json"_a, "operators"_a, nb::kw_only(),
          "max_bytes"_a = GraphOptions{}.max_bytes)
      .def_prop_ro("inputs", [](const Graph& self) { return self.inputs(); })
      .def_prop_ro("outputs", [](const Graph& self) { return self.outputs(); })
      .def(
          "set_input",
          [](const Graph& self, const Port& port, const Tensor& tensor) {
            self.set_input(key_of(port), tensor);
          },
          "port"_a, "tensor"_a, WithoutGil())
      .def("bind_input", &bind_port<&Graph::bind_input>, "port"_a, "tensor"_a.none(), WithoutGil())
      .def("bind_output", &bind_port<&Graph::bind_output>, "port"_a, "tensor"_a.none(),
           WithoutGil())
      .def("get_input", &get_port<&Graph::get_input>, "port"_a, WithoutGil())
      .def("get_output", &get_port<&Graph::get_output>, "port"_a, WithoutGil())
      .def(
          "load_params",
          [](const Graph& self, nb::handle blob) {
            const HostBuffer buffer(blob);
            without_gil([&] { self.load_params(buffer.bytes()); });
          },
          "blob"_a)
      .def("params", &Graph::params, WithoutGil())
      .def("run", &Graph::run, WithoutGil())
      .def("as_module", &Graph::as_module);

  module.def(
      "load_params",
      [](const Executor& executor, nb::handle blob) {
        const HostBuffer buffer(blob);
        return without_gil([&] { return load_params(executor, buffer.bytes()); });
      },
      "executor"_a, "blob"_a);
  module.def(
      "save_params",
      [](const Params& params) {
        return bytes_of(without_gil([&] { return save_params(params); }));
      },
      "params"_a);
}

}  // namespace kiln::python
