#include "core/graph/kernel_node.hpp"

#include <algorithm>

#include "image/leaves.hpp"
#include "image/value_text.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

constexpr const char* kRange = "range";

template <class Parse>
auto parse_attribute(const std::pair<const std::string, std::string>& attribute,
                     const Parse& parse) {
  try {
    return parse(attribute.second);
  } catch (const Error& error) {
    fail(error.code(), "attribute '{}': {}", attribute.first, error.what());
  }
}

Value number_for(const Leaf& leaf, const GraphNode& node) {
  const auto attribute = node.attributes.find(leaf.path);
  if (attribute == node.attributes.end()) {
    fail(ErrorCode::invalid_argument, "parameter '{}' of '{}' needs an attribute of that name",
         leaf.path, node.function);
  }
  const ElementType& type = leaf.parameter->element;
  std::vector<std::byte> bytes = parse_attribute(
      *attribute, [&](std::string_view text) { return value_text::parse_value(text, type); });
  if (bytes.empty())
    fail(ErrorCode::unsupported, "parameter '{}' is a {}, which no attribute can give", leaf.path,
         type.to_string());
  return bytes;
}

void start_afresh(const Parameter& reduction, const Tensor& tensor) {
  // The launch reports a tensor that does not fit.
  if (tensor.dtype() != reduction.element.scalar || tensor.shape() != reduction.element.shape)
    return;
  tensor.fill(Argument::from_bytes(
      value_text::identity_of(reduction.kind, reduction.element).data(), reduction.element));
}

BoundRange range_for(const KernelFunction& function, const GraphNode& node) {
  const auto attribute = node.attributes.find(kRange);
  if (attribute == node.attributes.end()) return function.range();
  const auto [begin, end] = parse_attribute(*attribute, value_text::parse_range);
  return Range(begin, end);
}

}  // namespace

void launch_node(const KernelFunction& function, const GraphNode& node, Values tensors) {
  const Signature& signature = function.kernel().signature();
  if (signature.result)
    fail(ErrorCode::invalid_argument, "kernel '{}' returns a value, which a graph has no place for",
         signature.name);
  const std::vector<Leaf> leaves = leaves_of(signature.parameters);
  std::size_t taken = 0;
  std::size_t read = 0;
  for (const auto& [path, parameter] : leaves) {
    if (takes_value(parameter->kind)) continue;
    ++taken;
    read += parameter->writable ? 0 : 1;
  }
  if (taken != tensors.size()) {
    fail(ErrorCode::invalid_argument,
         "it has {} inputs and outputs, but its kernel takes {} tensors: {}", tensors.size(), taken,
         signature.to_string());
  }
  const bool by_access = read == node.inputs.size();
  std::size_t next = 0;
  std::size_t next_output = read;
  std::vector<Value> values;
  for (const Leaf& leaf : leaves) {
    const Parameter& parameter = *leaf.parameter;
    if (takes_value(parameter.kind)) {
      values.push_back(number_for(leaf, node));
      continue;
    }
    const std::size_t position = by_access && parameter.writable ? next_output++ : next++;
    values.push_back(Value::borrow(tensors[position]));
    if (is_reduction(parameter.kind) && position >= node.inputs.size())
      start_afresh(parameter, tensors[position].as<Tensor>());
  }
  call_kernel(function.kernel(), range_for(function, node), values);
}

}  // namespace kiln::detail
