// From JSON to a GraphDescription.
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/graph/description.hpp"
#include "core/graph/limited_json.hpp"
#include "core/tensor/layout.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

using Json = nlohmann::json;
using Kind = GraphNode::Kind;

constexpr ErrorCode kInvalid = ErrorCode::invalid_file;

std::string shown(const Json& value) {
  constexpr std::size_t kShown = 60;
  const std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
  return text.size() <= kShown ? text : text.substr(0, kShown) + "...";
}

const Json& member(const Json& object, const char* key) {
  if (!object.is_object())
    fail(kInvalid, "expected an object with '{}', but found {}", key, shown(object));
  const auto found = object.find(key);
  if (found == object.end()) fail(kInvalid, "'{}' is missing", key);
  return *found;
}

const Json& list(const Json& value, const char* what) {
  if (!value.is_array()) fail(kInvalid, "'{}' must be a list, but is {}", what, shown(value));
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): the document owns it.
}

const std::string& text(const Json& value, const char* what) {
  if (!value.is_string()) fail(kInvalid, "'{}' must be a string, but is {}", what, shown(value));
  return value.get_ref<const std::string&>();
}

std::int64_t natural(const Json& value, const char* what) {
  if (!value.is_number_unsigned() || value.get<std::int64_t>() < 0) {
    fail(kInvalid, "'{}' takes whole numbers from 0 to 2^63 - 1, but has {}", what, shown(value));
  }
  return value.get<std::int64_t>();
}

class GraphReader {
 public:
  explicit GraphReader(const Json& root)
      : root_(root), nodes_(list(member(root, "nodes"), "nodes")) {}

  GraphDescription read() {
    graph_.nodes.resize(nodes_.size());
    for_each_node(
        [&](GraphNode& node, const Json& json) { node.name = text(member(json, "name"), "name"); });
    read_rows();
    for_each_node([&](GraphNode& node, const Json& json) { read_node(node, json); });
    read_entries();
    read_inputs();
    for (const Json& head : list(member(root_, "heads"), "heads")) {
      graph_.outputs.push_back(entry_of(head, nodes_.size(), "heads"));
    }
    return std::move(graph_);
  }

 private:
  template <class Visit>
  void for_each_node(const Visit& visit) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      try {
        visit(graph_.nodes[index], nodes_[index]);
      } catch (const Error& error) {
        fail(kInvalid, "{}: {}", graph_.label(index), error.what());
      }
    }
  }

  // A list of `attrs` with an item for each entry.
  const Json& column(const char* name) const {
    const Json& pair = list(member(member(root_, "attrs"), name), name);
    if (pair.size() != 2)
      fail(kInvalid, "'{}' must be a type and a list, but is {}", name, shown(pair));
    return list(pair[1], name);
  }

  void read_rows() {
    const Json& rows = list(member(root_, "node_row_ptr"), "node_row_ptr");
    if (rows.size() != nodes_.size() + 1 || rows[0] != 0) {
      fail(kInvalid, "'node_row_ptr' must be 0 and a number for each of {} nodes, but is {}",
           nodes_.size(), shown(rows));
    }
    const std::int64_t most =
        std::min({column("dltype").size(), column("shape").size(), column("storage_id").size()});
    std::int64_t first = 0;
    for_each_node([&](GraphNode& node, const Json& /*json*/) {
      const std::int64_t end = natural(rows[index_of(node) + 1], "node_row_ptr");
      if (end < first) fail(kInvalid, "'node_row_ptr' falls from {} to {}", first, end);
      if (end > most)
        fail(kInvalid,
             "its outputs end at entry {}, but 'dltype', 'shape' or 'storage_id' has only {}", end,
             most);
      node.first_output = static_cast<std::uint32_t>(first);
      node.output_count = static_cast<std::uint32_t>(end - first);
      first = end;
    });
    for (const char* name : {"dltype", "shape", "storage_id"}) {
      if (std::cmp_not_equal(column(name).size(), first)) {
        fail(kInvalid, "'{}' has {} items, but the nodes have {} outputs", name,
             column(name).size(), first);
      }
    }
    graph_.entries.resize(first);
  }

  std::size_t index_of(const GraphNode& node) const { return &node - graph_.nodes.data(); }

  std::uint32_t entry_of(const Json& reference, std::size_t nodes_before, const char* what) const {
    if (!reference.is_array() || reference.size() < 2 || reference.size() > 3) {
      fail(kInvalid, "'{}' takes [node, output] pairs, but has {}", what, shown(reference));
    }
    const auto node = static_cast<std::uint64_t>(natural(reference[0], what));
    const std::int64_t output = natural(reference[1], what);
    if (node >= nodes_.size())
      fail(kInvalid, "'{}' names node {}, but there are {}", what, node, nodes_.size());
    if (node >= nodes_before)
      fail(kInvalid, "'{}' names {}, which does not come before it", what, graph_.label(node));
    const GraphNode& source = graph_.nodes[node];
    if (output >= source.output_count) {
      fail(kInvalid, "'{}' names output {} of {}, which has {}", what, output, graph_.label(node),
           source.output_count);
    }
    return source.first_output + static_cast<std::uint32_t>(output);
  }

  void read_node(GraphNode& node, const Json& json) const {
    const std::string& operation = text(member(json, "op"), "op");
    if (operation != "null" || json.contains("inputs")) {
      for (const Json& input : list(member(json, "inputs"), "inputs"))
        node.inputs.push_back(entry_of(input, index_of(node), "inputs"));
    }
    if (operation == "null") return check_arity(node, 0, "an input");
    if (operation != "tvm_op")
      fail(kInvalid, "'op' must be null or tvm_op, but is {}", shown(json["op"]));

    const Json& attributes =
        member(json, json.contains("attrs") || !json.contains("attr") ? "attrs" : "attr");
    node.function = text(member(attributes, "func_name"), "func_name");
    for (const auto& [key, value] : attributes.items()) {
      node.attributes[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    check_count(node, "num_inputs", node.inputs.size());
    check_count(node, "num_outputs", node.output_count);
    if (const auto flag = node.attributes.find("flatten_data"); flag != node.attributes.end()) {
      node.flattens = flag->second == "1";
      if (!node.flattens && flag->second != "0")
        fail(kInvalid, "'flatten_data' must be 0 or 1, but is {}", shown(flag->second));
    }
    node.kind = Kind::call;
    if (node.function == "__nop") node.kind = Kind::nop;
    if (node.function == "__copy") node.kind = Kind::copy;
    // A __nop that reshapes one input like another has both.
    if (node.kind != Kind::call)
      check_arity(node, node.kind == Kind::nop ? std::max<std::size_t>(node.inputs.size(), 1) : 1,
                  node.function);
  }

  static void check_arity(const GraphNode& node, std::size_t inputs, std::string_view what) {
    if (node.inputs.size() != inputs || node.output_count != 1) {
      fail(kInvalid, "{} has {} input{} and 1 output, but this has {} and {}", what, inputs,
           inputs == 1 ? "" : "s", node.inputs.size(), node.output_count);
    }
  }

  static void check_count(const GraphNode& node, const char* key, std::size_t count) {
    const auto stated = node.attributes.find(key);
    if (stated != node.attributes.end() && stated->second != std::to_string(count)) {
      fail(kInvalid, "'{}' is {}, but it has {}", key, shown(stated->second), count);
    }
  }

  void read_entries() {
    const Json& types = column("dltype");
    const Json& shapes = column("shape");
    const Json& storages = column("storage_id");
    std::unordered_map<std::int64_t, std::uint32_t> numbers;
    for_each_node([&](const GraphNode& node, const Json& /*json*/) {
      for (std::uint32_t id = node.first_output; id < node.first_output + node.output_count; ++id) {
        GraphEntry& entry = graph_.entries[id];
        entry.node = static_cast<std::uint32_t>(index_of(node));
        const std::string& name = text(types[id], "dltype");
        const ElementType type = ElementType::parse(name == "uint1" ? "bool" : name);
        entry.dtype = type.scalar;
        for (const Json& extent : list(shapes[id], "shape"))
          entry.shape.push_back(natural(extent, "shape"));
        if (type.shape != Shape{1}) {
          for (const std::int64_t lanes : type.shape) entry.shape.push_back(lanes);
          entry.has_lanes = type.shape.rank() != 0;
        }
        entry.bytes = checked_bytes(entry.shape, entry.dtype);
        entry.storage =
            numbers.try_emplace(natural(storages[id], "storage_id"), numbers.size()).first->second;
      }
    });
    graph_.storage_bytes.resize(numbers.size());
  }

  void read_inputs() {
    std::vector<bool> listed(nodes_.size());
    std::unordered_set<std::string_view> names;
    for (const Json& item : list(member(root_, "arg_nodes"), "arg_nodes")) {
      const auto index = static_cast<std::uint64_t>(natural(item, "arg_nodes"));
      if (index >= nodes_.size())
        fail(kInvalid, "'arg_nodes' names node {}, but there are {}", index, nodes_.size());
      const GraphNode& node = graph_.nodes[index];
      if (node.kind != Kind::input)
        fail(kInvalid, "'arg_nodes' names {}, which is an operator", graph_.label(index));
      if (!names.insert(node.name).second)
        fail(kInvalid, "{}: an earlier input has that name", graph_.label(index));
      listed[index] = true;
      graph_.inputs.push_back(node.first_output);
    }
    for_each_node([&](const GraphNode& node, const Json& /*json*/) {
      if (node.kind == Kind::input && !listed[index_of(node)])
        fail(kInvalid, "it is an input, but 'arg_nodes' lacks it");
    });
  }

  const Json& root_;
  const Json& nodes_;
  GraphDescription graph_;
};

}  // namespace

std::string GraphDescription::label(std::size_t node) const {
  constexpr std::size_t kShown = 200;
  const std::string_view name = nodes[node].name;
  return name.empty() ? fmt::format("node {}", node)
                      : fmt::format("node {} ('{}')", node, name.substr(0, kShown));
}

GraphDescription read_graph(std::string_view json, std::uint64_t max_bytes) {
  try {
    GraphDescription graph = GraphReader(parse_limited_json(json)).read();
    check_data_flow(graph, max_bytes);
    return graph;
  } catch (const Error& error) {
    fail(kInvalid, "cannot read the graph: {}", error.what());
  }
}

}  // namespace kiln::detail
