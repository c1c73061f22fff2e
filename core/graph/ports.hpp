#pragma once

#include <kiln/graph.hpp>
#include <map>

#include "core/graph/description.hpp"

namespace kiln::detail {

/// From a string or an integer.
inline PortKey port_key(const Value& value) {
  if (value.kind() == ValueKind::string) return value.as<std::string_view>();
  return value.as<std::int64_t>();
}

/// A graph's inputs, or its outputs.
class Ports {
 public:
  /// `kind` is "input" or "output".
  Ports(const GraphDescription& graph, const std::vector<std::uint32_t>& entries, const char* kind);

  const std::vector<GraphPort>& all() const { return ports_; }
  bool contains(std::string_view name) const { return positions_.contains(name); }

  /// Throws not_found.
  std::size_t position_of(PortKey key) const;

  /// Each throws invalid_argument, and names the port.
  void check_fits(std::size_t position, const DataType& dtype, const Shape& shape) const;
  void check_fits(std::size_t position, const Tensor& tensor) const;
  [[noreturn]] void refuse(std::size_t position, std::string_view reason) const;

 private:
  const char* kind_;
  std::vector<GraphPort> ports_;
  std::map<std::string, std::size_t, std::less<>> positions_;
};

}  // namespace kiln::detail
