// Fuzzes the graph reader. Any input is refused as an invalid file, or else stays within its
// storage.
#include <cstdlib>

#include "core/graph/description.hpp"

namespace {

constexpr std::uint64_t kMaxBytes = 1 << 30;

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const kiln::detail::GraphDescription& graph) {
  std::uint64_t total = 0;
  for (const std::uint64_t bytes : graph.storage_bytes) require((total += bytes) <= kMaxBytes);
  for (const kiln::detail::GraphEntry& entry : graph.entries) {
    const kiln::detail::GraphEntry& root = graph.entries.at(entry.root);
    require(root.root == entry.root && root.dtype == entry.dtype);
    require(entry.bytes == static_cast<std::uint64_t>(entry.shape.count()) * entry.dtype.size);
    require(entry.bytes == root.bytes && entry.bytes <= graph.storage_bytes.at(root.storage));
  }
  for (const kiln::detail::GraphNode& node : graph.nodes) {
    for (const std::uint32_t id : node.inputs) require(id < node.first_output);
    require(node.first_output + node.output_count <= graph.entries.size());
  }
  for (const std::uint32_t id : graph.outputs) require(id < graph.entries.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    check(kiln::detail::read_graph({reinterpret_cast<const char*>(data), size}, kMaxBytes));
  } catch (const kiln::Error& error) {
    if (error.code() != kiln::ErrorCode::invalid_file) throw;
  }
  return 0;
}
