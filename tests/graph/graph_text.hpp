// Writes a graph's JSON. Entries are numbered as they are added, and each has storage of its own
// unless it is given some.
#pragma once

#include <string>
#include <vector>

namespace kiln::test {

class GraphText {
 public:
  struct Output {
    std::string shape;
    std::string type = "float32";
    int storage = -1;
  };

  int input(const std::string& name, const std::string& shape, const std::string& type = "float32",
            int storage = -1) {
    append(arguments_, std::to_string(node_count_));
    return add(R"({"op": "null", "name": ")" + name + R"(", "inputs": []})",
               {{shape, type, storage}});
  }

  /// Returns its first output. The node is named after its function and its number.
  int call(const std::string& function, const std::vector<int>& inputs,
           const std::vector<Output>& outputs, const std::string& attributes = "") {
    return add(R"({"op": "tvm_op", "name": ")" + function + std::to_string(node_count_) +
                   R"(", "attrs": {"func_name": ")" + function + R"(", "num_inputs": ")" +
                   std::to_string(inputs.size()) + R"(", "num_outputs": ")" +
                   std::to_string(outputs.size()) + '"' + (attributes.empty() ? "" : ", ") +
                   attributes + R"(}, "inputs": [)" + references(inputs) + "]}",
               outputs);
  }

  std::string json(const std::vector<int>& heads) const {
    return "{\n\"nodes\": [" + nodes_ + "],\n\"arg_nodes\": [" + arguments_ + "],\n\"heads\": [" +
           references(heads) + "],\n\"node_row_ptr\": [" + rows_ +
           "],\n\"attrs\": {\"dltype\": [\"list_str\", [" + types_ +
           "]],\n\"shape\": [\"list_shape\", [" + shapes_ +
           "]],\n\"storage_id\": [\"list_int\", [" + storages_ + "]]}\n}\n";
  }

 private:
  static void append(std::string& list, const std::string& item) {
    list += (list.empty() ? "" : ", ") + item;
  }

  std::string references(const std::vector<int>& entries) const {
    std::string list;
    for (const int entry : entries) append(list, references_.at(entry));
    return list;
  }

  int add(const std::string& node, const std::vector<Output>& outputs) {
    const int first = static_cast<int>(references_.size());
    append(nodes_, node);
    for (const Output& output : outputs) {
      append(types_, '"' + output.type + '"');
      append(shapes_, output.shape);
      append(storages_,
             std::to_string(output.storage >= 0 ? output.storage : 1000 + references_.size()));
      references_.push_back("[" + std::to_string(node_count_) + ", " +
                            std::to_string(references_.size() - first) + ", 0]");
    }
    append(rows_, std::to_string(references_.size()));
    ++node_count_;
    return first;
  }

  int node_count_ = 0;
  std::vector<std::string> references_;
  std::string nodes_;
  std::string arguments_;
  std::string rows_ = "0";
  std::string types_;
  std::string shapes_;
  std::string storages_;
};

}  // namespace kiln::test
