// A graph behind the functions that TVM's graph executor has.
#include <kiln/graph.hpp>
#include <nlohmann/json.hpp>

#include "core/graph/params_format.hpp"
#include "core/graph/ports.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

// As text, which any caller can take, where TVM has a map that only a local one can.
std::string describe(const std::vector<GraphPort>& ports) {
  nlohmann::json list = nlohmann::json::array();
  for (const GraphPort& port : ports) {
    list.push_back({{"name", port.name},
                    {"dtype", ElementType{port.dtype}.name()},
                    {"shape", std::vector(port.shape.begin(), port.shape.end())}});
  }
  return list.dump();
}

std::int64_t position_in(const std::vector<GraphPort>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &GraphPort::name);
  return found != ports.end() ? found - ports.begin() : -1;
}

Value get_output(const Graph& graph, Values arguments) {
  if (arguments.empty() || arguments.size() > 2) {
    fail(ErrorCode::invalid_argument,
         "get_output takes an output, and perhaps a tensor to copy it to, but was given {} "
         "arguments",
         arguments.size());
  }
  const Tensor output = graph.get_output(detail::port_key(arguments[0]));
  if (arguments.size() == 1) return output;
  arguments[1].as<Tensor>().copy_from(output);
  return {};
}

void share_params(const Graph& graph, const Module& other, Bytes blob) {
  const Function get_input = other.function("get_input");
  for (const detail::StoredTensor& stored : detail::decode_params(blob)) {
    if (position_in(graph.inputs(), stored.name) >= 0)
      graph.bind_input(stored.name, get_input(stored.name).as<Tensor>());
  }
}

}  // namespace

Module Graph::as_module() const {
  inputs();  // Throws for an empty handle.
  const Graph& graph = *this;
  return Module::from_functions(
      "graph",
      {
          {"get_input",
           [graph](const Value& key) { return graph.get_input(detail::port_key(key)); }},
          {"get_input_index",
           [graph](std::string_view name) { return position_in(graph.inputs(), name); }},
          {"get_input_info", [graph] { return describe(graph.inputs()); }},
          {"get_num_inputs", [graph] { return graph.inputs().size(); }},
          {"get_num_outputs", [graph] { return graph.outputs().size(); }},
          {"get_output", [graph](Values arguments) { return kiln::get_output(graph, arguments); }},
          {"get_output_index",
           [graph](std::string_view name) { return position_in(graph.outputs(), name); }},
          {"get_output_info", [graph] { return describe(graph.outputs()); }},
          {"load_params", [graph](Bytes blob) { graph.load_params(blob); }},
          {"run", [graph] { graph.run(); }},
          {"set_input",
           [graph](const Value& key, const Tensor& tensor) {
             graph.set_input(detail::port_key(key), tensor);
           }},
          {"set_input_zero_copy",
           [graph](const Value& key, const Tensor& tensor) {
             graph.bind_input(detail::port_key(key), tensor);
           }},
          {"set_output_zero_copy",
           [graph](const Value& key, const Tensor& tensor) {
             graph.bind_output(detail::port_key(key), tensor);
           }},
          {"share_params",
           [graph](const Module& other, Bytes blob) { share_params(graph, other, blob); }},
      });
}

}  // namespace kiln
