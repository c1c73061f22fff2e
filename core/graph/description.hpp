// A graph as its JSON describes it, with every reference checked.
#pragma once

#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/error.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

inline constexpr std::uint64_t kMostGraphBytes = std::uint64_t{64} << 20U;
inline constexpr std::uint64_t kMostGraphValues = 4'000'000;
inline constexpr int kMostGraphDepth = 32;

/// One output of one node.
struct GraphEntry {
  std::uint32_t node = 0;
  DataType dtype;
  Shape shape;  ///< With any lanes as its last axis.
  bool has_lanes = false;
  std::uint64_t bytes = 0;
  std::uint32_t storage = 0;  ///< A position in GraphDescription::storage_bytes.
  /// The entry whose memory this one is: itself, unless it is the output of a __nop.
  std::uint32_t root = 0;
  bool is_read = false;  ///< Of a root: by an operator, or as an output of the graph.
  /// Of a root: whether it must lie in its storage, since an operator updates that in place.
  bool is_pinned = false;
};

struct GraphNode {
  enum class Kind : std::uint8_t { input, call, nop, copy };

  Kind kind = Kind::input;
  std::string name;
  std::string function;
  std::map<std::string, std::string> attributes;
  bool flattens = false;
  std::vector<std::uint32_t> inputs;  ///< Entries.
  std::uint32_t first_output = 0;
  std::uint32_t output_count = 0;

  /// Its inputs, and then its outputs.
  std::vector<std::uint32_t> entries() const {
    std::vector<std::uint32_t> all = inputs;
    for (std::uint32_t output = 0; output < output_count; ++output)
      all.push_back(first_output + output);
    return all;
  }
};

struct GraphDescription {
  std::vector<GraphNode> nodes;
  std::vector<GraphEntry> entries;
  std::vector<std::uint32_t> inputs;  ///< Entries, as are the outputs.
  std::vector<std::uint32_t> outputs;
  std::vector<std::uint64_t> storage_bytes;

  /// Such as "node 3 ('add')".
  std::string label(std::size_t node) const;
};

/// Throws invalid_file, and names the node where there is one. Its time and memory are linear in
/// the text. `max_bytes` limits the storage.
GraphDescription read_graph(std::string_view json, std::uint64_t max_bytes);

/// The last step of that: finds the roots, sizes the storage, and checks that no entry is
/// overwritten before it is read.
void check_data_flow(GraphDescription& graph, std::uint64_t max_bytes);

}  // namespace kiln::detail
