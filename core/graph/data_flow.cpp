// Follows a graph's entries through the storage that they share.
#include <algorithm>
#include <optional>

#include "core/graph/description.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

using Kind = GraphNode::Kind;

std::string type_of(const GraphEntry& entry) {
  return entry.dtype.to_string() + entry.shape.to_string();
}

class DataFlow {
 public:
  DataFlow(GraphDescription& graph, std::uint64_t max_bytes)
      : graph_(graph),
        max_bytes_(max_bytes),
        holders_(graph.storage_bytes.size()),
        inputs_(holders_.size()),
        last_readers_(holders_.size()) {}

  void check() {
    // Inputs are set before any operator runs, wherever their nodes stand.
    for (const std::uint32_t id : graph_.inputs) {
      const GraphEntry& entry = graph_.entries[id];
      if (const std::optional<std::uint32_t> other = inputs_[entry.storage]) {
        fail(ErrorCode::invalid_file, "{}: it shares its storage with another input, {}",
             graph_.label(entry.node), source_of(*other));
      }
      write(id);
      inputs_[entry.storage] = id;
    }
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) run(index);
    for (std::size_t position = 0; position < graph_.outputs.size(); ++position) {
      if (!read(graph_.outputs[position]))
        refuse_read(fmt::format("output {}", position), graph_.outputs[position]);
    }
  }

 private:
  std::string source_of(std::uint32_t id) const { return graph_.label(graph_.entries[id].node); }
  GraphEntry& root_of(std::uint32_t id) const { return graph_.entries[graph_.entries[id].root]; }

  void run(std::size_t index) {
    const GraphNode& node = graph_.nodes[index];
    if (node.kind == Kind::input) return;
    if (node.kind != Kind::call) check_same_elements(index);
    if (node.kind == Kind::nop) {
      graph_.entries[node.first_output].root = graph_.entries[node.inputs[0]].root;
      return;
    }
    for (const std::uint32_t id : node.inputs) {
      if (!read(id)) refuse_read(graph_.label(index), id);
      last_readers_[root_of(id).storage] = index;
    }
    for (std::uint32_t id = node.first_output; id < node.first_output + node.output_count; ++id) {
      GraphEntry& entry = graph_.entries[id];
      const std::optional<std::uint32_t> before = holders_[entry.storage];
      if (before && graph_.entries[*before].node == index) {
        fail(ErrorCode::invalid_file, "{}: two of its outputs share one storage",
             graph_.label(index));
      }
      if (last_readers_[entry.storage] == index)
        entry.is_pinned = graph_.entries[*before].is_pinned = true;
      write(id);
    }
  }

  void check_same_elements(std::size_t index) const {
    const GraphNode& node = graph_.nodes[index];
    const GraphEntry& from = graph_.entries[node.inputs[0]];
    const GraphEntry& to = graph_.entries[node.first_output];
    if (from.dtype != to.dtype || from.bytes != to.bytes) {
      fail(ErrorCode::invalid_file, "{}: {} cannot turn {} into {}", graph_.label(index),
           node.function, type_of(from), type_of(to));
    }
  }

  // Returns whether the entry is still there.
  bool read(std::uint32_t id) const {
    root_of(id).is_read = true;
    return holders_[root_of(id).storage] == graph_.entries[id].root;
  }

  [[noreturn]] void refuse_read(const std::string& reader, std::uint32_t id) const {
    fail(ErrorCode::invalid_file,
         "{}: it needs the value of {}, whose storage {} has reused by then", reader, source_of(id),
         source_of(*holders_[root_of(id).storage]));
  }

  void write(std::uint32_t id) {
    GraphEntry& entry = graph_.entries[id];
    entry.root = id;
    holders_[entry.storage] = id;
    std::uint64_t& bytes = graph_.storage_bytes[entry.storage];
    const std::uint64_t more = entry.bytes - std::min(entry.bytes, bytes);
    if (more > max_bytes_ - total_bytes_) {
      fail(ErrorCode::invalid_file,
           "{}: its {} takes {} bytes, with which the storage passes GraphOptions::max_bytes, {}",
           source_of(id), type_of(entry), entry.bytes, max_bytes_);
    }
    bytes += more;
    total_bytes_ += more;
  }

  GraphDescription& graph_;
  std::uint64_t max_bytes_;
  std::uint64_t total_bytes_ = 0;
  // By storage: the root that it holds now, the input that it starts with, and its latest reader.
  std::vector<std::optional<std::uint32_t>> holders_;
  std::vector<std::optional<std::uint32_t>> inputs_;
  std::vector<std::optional<std::size_t>> last_readers_;
};

}  // namespace

void check_data_flow(GraphDescription& graph, std::uint64_t max_bytes) {
  DataFlow(graph, max_bytes).check();
  // An input must last from run to run, so it shares only with an operator that updates it.
  std::ranges::fill(graph.storage_bytes, 0);
  for (const std::uint32_t id : graph.inputs) {
    if (graph.entries[id].is_pinned) continue;
    graph.entries[id].storage = static_cast<std::uint32_t>(graph.storage_bytes.size());
    graph.storage_bytes.push_back(0);
  }
  DataFlow(graph, max_bytes).check();
}

}  // namespace kiln::detail
