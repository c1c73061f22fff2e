// Runs a graph in TVM's JSON, whose operators are kernels or any other functions.
#pragma once

#include <concepts>
#include <cstdint>
#include <kiln/executor.hpp>
#include <kiln/export.hpp>
#include <kiln/params.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kiln {
namespace detail {
struct Access;
class GraphState;
}  // namespace detail

/// Limits on a graph.
struct GraphOptions {
  /// A graph whose storage would take more is refused before any is allocated.
  std::uint64_t max_bytes = std::uint64_t{4} << 30U;
};

/// An input, weight or output.
struct GraphPort {
  std::string name;  ///< An output has its node's, and ":1" and so on after a node's first.
  DataType dtype;
  Shape shape;  ///< With any lanes as its last axis.
};

/// A port's name or position.
struct PortKey {
  template <std::integral Integer>
  PortKey(Integer position) : key(static_cast<std::int64_t>(position)) {}
  template <std::convertible_to<std::string_view> Name>
  PortKey(const Name& name) : key(std::string_view(name)) {}

  std::variant<std::int64_t, std::string_view> key;  ///< A name is only referred to.
};

/// Copies of the handle share one graph, on which calls from several threads take turns.
class KILN_API Graph {
 public:
  /// No graph. Using it is an error.
  Graph() = default;
  explicit operator bool() const { return state_ != nullptr; }

  /// Checks the whole graph, finds each operator in `operators` or its imports, and allocates the
  /// storage. An error names the node.
  Graph(const Executor& executor, std::string_view json, const Module& operators,
        const GraphOptions& options = {});

  /// Weights are inputs too.
  const std::vector<GraphPort>& inputs() const;
  const std::vector<GraphPort>& outputs() const;
  /// Each throws not_found.
  std::size_t input_index(PortKey input) const;
  std::size_t output_index(PortKey output) const;

  /// Queues a copy from a tensor of any executor, and ends any binding of that input.
  void set_input(PortKey input, const Tensor& tensor) const;
  /// Sets the inputs that a blob names, or none if one does not fit. Other names get a warning.
  void load_params(Bytes blob) const;
  /// The inputs that load_params() has set, for save_params().
  Params params() const;

  /// Has the graph use a row-major tensor of its executor in place. An empty handle ends that.
  void bind_input(PortKey input, const Tensor& tensor) const;
  void bind_output(PortKey output, const Tensor& tensor) const;

  /// The memory that the graph uses, not a copy. Taking an input's counts as setting it.
  Tensor get_input(PortKey input) const;
  Tensor get_output(PortKey output) const;

  /// Throws if an input that it needs was never set. Kernels are only queued, as one replay if
  /// there are no other operators, and such a graph can be recorded.
  void run() const;

  /// The graph with the functions of TVM's graph executor: "set_input", "run" and so on.
  Module as_module() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace kiln
