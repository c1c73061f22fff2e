#include "core/graph/ports.hpp"

#include "platform/fail.hpp"
#include "platform/text.hpp"

namespace kiln::detail {

Ports::Ports(const GraphDescription& graph, const std::vector<std::uint32_t>& entries,
             const char* kind)
    : kind_(kind) {
  for (const std::uint32_t id : entries) {
    const GraphEntry& entry = graph.entries[id];
    const GraphNode& node = graph.nodes[entry.node];
    const std::string name = id == node.first_output
                                 ? node.name
                                 : fmt::format("{}:{}", node.name, id - node.first_output);
    positions_.try_emplace(name, ports_.size());
    ports_.push_back({name, entry.dtype, entry.shape});
  }
}

std::size_t Ports::position_of(PortKey key) const {
  if (const auto* position = std::get_if<std::int64_t>(&key.key)) {
    if (*position >= 0 && *position < std::ssize(ports_))
      return static_cast<std::size_t>(*position);
    fail(ErrorCode::not_found, "the graph has no {} {}; it has {}, counted from 0", kind_,
         *position, ports_.size());
  }
  const std::string_view name = std::get<std::string_view>(key.key);
  if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(ports_.size());
  for (const GraphPort& port : ports_) names.push_back(port.name);
  fail(ErrorCode::not_found, "the graph has no {} '{}'; it has {}", kind_, name,
       platform::abridged(names));
}

void Ports::check_fits(std::size_t position, const DataType& dtype, const Shape& shape) const {
  if (!dtype.matches(ports_[position].dtype) || shape != ports_[position].shape) {
    refuse(position, fmt::format("was given {}{}", dtype.to_string(), shape.to_string()));
  }
}

void Ports::check_fits(std::size_t position, const Tensor& tensor) const {
  if (!tensor) refuse(position, "was given an empty Tensor handle");
  check_fits(position, tensor.dtype(), tensor.shape());
}

void Ports::refuse(std::size_t position, std::string_view reason) const {
  const GraphPort& port = ports_[position];
  fail(ErrorCode::invalid_argument, "{} '{}' is {}{}, but {}", kind_, port.name,
       port.dtype.to_string(), port.shape.to_string(), reason);
}

}  // namespace kiln::detail
