// Graphs that are accepted or refused before they run.
#include "tests/graph/operators.hpp"

namespace kiln::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to,
                     bool all = false) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) ADD_FAILURE() << from << " is not in " << text;
  for (; at != std::string::npos; at = all ? text.find(from, at + to.size()) : std::string::npos)
    text.replace(at, from.size(), to);
  return text;
}

class Reading : public testing::Test {
 protected:
  void load(const std::string& json, const GraphOptions& options = {}) const {
    const Graph graph(exec, json, host_operators(), options);
  }

  Executor exec{"cpu"};
};

TEST_F(Reading, TakesJsonAsPeopleSaveIt) {
  const std::string usual = sum_graph();
  const std::string heads = "\"heads\": [[2, 0, 0]],\n";
  for (const std::string& json :
       {"\xEF\xBB\xBF" + replaced(usual, "\n", "\r\n", true),
        "// A comment with a \" and a [\n" + usual + '\0',
        replaced(replaced(usual, heads, ""), "{\n", "{\"metadata\": {\"a\": [null]}, " + heads),
        replaced(usual, "\"op\":", R"("control_deps": [], "hash": 7, "op":)", true),
        replaced(usual, R"("attrs": {"func_name")", R"("attr": {"out_layout": "", "func_name")"),
        replaced(usual, R"("num_inputs": "2")", R"("num_inputs": 2)"),
        replaced(usual, R"("dltype")",
                 R"("device_index": ["list_int", [1, 1, 1]], "dtype": ["size_t", 1], "dltype")"),
        replaced(usual, ", 0, 0]", ", 0]", true)}) {
    const Graph graph(exec, json, host_operators());
    graph.set_input("x", exec.upload(Floats{1, 2}));
    graph.set_input("w", exec.upload(Floats{3, 4}));
    graph.run();
    EXPECT_EQ(graph.get_output(0).to_vector<float>(), (Floats{4, 6})) << json;
  }
}

TEST_F(Reading, ABadReferenceShapeOrSizeNamesTheNode) {
  const std::string add = "node 2 ('add2')";
  const std::string shapes = "[[2], [2], [2]]";
  const std::vector<std::array<std::string, 4>> cases{{
      {"[1, 0, 0]", "[9, 0, 0]", add, "names node 9, but there are 3"},
      {"[1, 0, 0]", "[2, 0, 0]", add, "does not come before it"},
      {"[1, 0, 0]", "[1, 1, 0]", add, "output 1 of node 1 ('w')"},
      {"[1, 0, 0]", "[-1, 0]", add, "whole numbers"},
      {"[1, 0, 0]", "[1]", add, "pairs"},
      {"[[2, 0, 0]]", "[[3, 0]]", "'heads'", "node 3"},
      {shapes, "[[2], [2], [-2]]", add, "-2"},
      {shapes, "[[2], [2.5], [2]]", "node 1 ('w')", "2.5"},
      {shapes, "[[2], [2], [18446744073709551615]]", add, "2^63"},
      {shapes, "[[2], [2], [4294967296, 4294967296]]", add, "2^63"},
      {shapes, "[[2], [2], [1000000, 1000000]]", add, "max_bytes"},
      {shapes, "[[2], [2], [1, 1, 1, 1, 1, 1, 1, 1, 1]]", add, "8"},
      {shapes, "[[2], [2]]", add, "has only 2"},
      {shapes, "[[2], [2], [2], [2]]", "'shape'", "4 items"},
      {R"("float32"]])", R"("bfloat16"]])", add, "'bfloat16'"},
      {"1002]", "-1]", add, "'storage_id'"},
      {"1001", "1000", "node 1 ('w')", "shares its storage"},
      {"[0, 1, 2, 3]", "[0, 1, 2, 4000000000]", add, "4000000000"},
      {"[0, 1, 2, 3]", "[0, 2, 1, 3]", "node 1 ('w')", "falls"},
      {"[0, 1, 2, 3]", "[0, 1]", "'node_row_ptr'", "3 nodes"},
      {R"("num_inputs": "2")", R"("num_inputs": "3")", add, "'num_inputs'"},
      {R"("num_outputs": "1")", R"("num_outputs": "1", "flatten_data": "yes")", add,
       "'flatten_data'"},
      {"tvm_op", "cuda_op", add, "cuda_op"},
      {"func_name", "function", add, "'func_name' is missing"},
      {R"("func_name": "add")", R"("func_name": "__copy")", add, "1 input"},
      {R"("arg_nodes": [0, 1])", R"("arg_nodes": [0])", "node 1 ('w')", "lacks it"},
      {R"("arg_nodes": [0, 1])", R"("arg_nodes": [0, 1, 2])", add, "operator"},
      {R"("name": "w")", R"("name": "x")", "node 1 ('x')", "that name"},
      {R"("name": "w")", R"("name": 4)", "node 1", "'name'"},
      {"\"heads\"", "\"tails\"", "'heads'", "missing"},
  }};
  for (const auto& parts : cases)
    EXPECT_ERROR(invalid_file, load(replaced(sum_graph(), parts[0], parts[1])), parts[2], parts[3])
        << parts[1];
  EXPECT_EQ(exec.memory_stats().peak_used_bytes, 0U);
  EXPECT_ERROR(not_found, load(replaced(sum_graph(), R"(: "add",)", R"(: "sub",)")), add, "'sub'");
}

TEST_F(Reading, StorageThatIsReusedTooSoonIsRefused) {
  GraphText text;
  const int x = text.input("x", "[2]");
  const int first = text.call("__nop", {text.call("add", {x, x}, {{"[2]", "float32", 1}})},
                              {{"[1, 2]", "float32", 1}});
  const int second = text.call("add", {x, x}, {{"[2]", "float32", 1}});
  EXPECT_ERROR(invalid_file, load(text.json({first})), "output 0", "node 3 ('add3') has reused");
  text.call("add", {first, second}, {{"[2]"}});
  EXPECT_ERROR(invalid_file, load(text.json({second})), "node 4 ('add4')", "node 2 ('__nop2')");
}

TEST_F(Reading, ANopOrCopyKeepsTheSizeAndOutputsShareNothing) {
  for (const char* function : {"__nop", "__copy"}) {
    GraphText text;
    const int out = text.call(function, {text.input("x", "[2]")}, {{"[3]"}});
    EXPECT_ERROR(invalid_file, load(text.json({out})), "node 1", "float32[2] into float32[3]");
  }
  GraphText text;
  text.call("add", {}, {{"[2]", "float32", 0}, {"[2]", "float32", 0}});
  EXPECT_ERROR(invalid_file, load(text.json({})), "node 0", "share one storage");
}

TEST_F(Reading, KernelsAreCheckedAtOnce) {
  const auto load_axpy = [&](const std::string& type, const std::string& attributes,
                             int inputs = 1) {
    GraphText text;
    const int out =
        text.call("axpy", std::vector(inputs, text.input("x", "[2]", type)), {{"[2]"}}, attributes);
    const Graph graph(exec, text.json({out}), test_kernels(exec));
  };
  EXPECT_ERROR(invalid_argument, load_axpy("int32", R"("a": "1")"), "node 1 ('axpy1')", "'x'",
               "int32[2]");
  EXPECT_ERROR(invalid_argument, load_axpy("float32", ""), "node 1", "'a'", "attribute");
  EXPECT_ERROR(invalid_argument, load_axpy("float32", R"("a": "one")"), "node 1", "attribute 'a'",
               "'one'");
  EXPECT_ERROR(invalid_argument, load_axpy("float32", R"("a": 1, "range": "2,2")"), "node 1",
               "rank 2");
  EXPECT_ERROR(invalid_argument, load_axpy("float32", R"("a": 1)", 2), "node 1", "takes 2 tensors");
}

TEST_F(Reading, InputPastALimitIsRefused) {
  EXPECT_ERROR(invalid_file, load(sum_graph(), {.max_bytes = 23}), "node 2", "23");
  load(sum_graph(), {.max_bytes = 24});
  EXPECT_ERROR(invalid_file, load(std::string(100'000, '[')), "32 deep");
  EXPECT_ERROR(invalid_file, load(std::string((64 << 20) + 1, ' ')), "67108864");
  std::string zeros = "[";
  for (int i = 0; i < 4'000'000; ++i) zeros += "0,";
  EXPECT_ERROR(invalid_file, load(zeros), "4000000 values");
}

TEST_F(Reading, TextThatIsNoGraphSaysWhy) {
  EXPECT_ERROR(invalid_file, load(""), "not JSON");
  EXPECT_ERROR(invalid_file, load("{\n\"nodes\": [,"), "line 2");
  EXPECT_ERROR(invalid_file, load("[1e999]"), "not JSON");
  EXPECT_ERROR(invalid_file, load("[]"), "expected an object");
  EXPECT_ERROR(invalid_file, load(std::string("\xFF\xFE{\0", 4)), "UTF-16");
}

}  // namespace
}  // namespace kiln::test
