// Files that TVM wrote for other projects, where KILN_TVM_SAMPLES has them.
#include <regex>

#include "tests/graph/operators.hpp"
#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

class Samples : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(KILN_TVM_SAMPLES)) GTEST_SKIP() << "KILN_TVM_SAMPLES names no folder";
  }

  static std::string file(const std::string& name) {
    return read_text(KILN_TVM_SAMPLES "/" + name);
  }

  Executor exec{"cpu"};
};

TEST_F(Samples, TwoOutputsGivesItsKnownValues) {
  const Module operators = Module::from_functions(
      "adds", {{"fuse_broadcast_add", add_on_host}, {"fuse_broadcast_add_1", add_on_host}});
  const Graph graph(exec, file("two_outputs/graph.json"), operators);
  graph.load_params(bytes_of(file("two_outputs/params.bin")));
  const std::vector<Floats> inputs{{1, 2}, {3, 4}, {5, 6, 7}, {8, 9, 10}};
  for (int i = 0; i < 4; ++i)
    graph.set_input("data" + std::to_string(i + 1), exec.upload(inputs[i]));
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), (Floats{4, 6}));
  EXPECT_EQ(graph.get_output(1).to_vector<float>(), (Floats{13, 15, 17}));
}

// Its library is not among the files, so this checks only which operators are called.
TEST_F(Samples, MagicWandLoadsItsWeightsAndCallsItsOperatorsInOrder) {
  const std::string json = file("magic_wand/graph.json");
  const std::regex pattern(R"re("func_name": *"(\w+)")re");
  Texts named;
  Texts called;
  std::map<std::string, Function> functions;
  for (std::sregex_iterator match(json.begin(), json.end(), pattern), end; match != end; ++match) {
    const std::string name = (*match)[1];
    if (name != "__nop") named.push_back(name);
    functions[name] = [&called, name](Values /*tensors*/) { called.push_back(name); };
  }
  const Graph graph(exec, json, Module::from_functions("stand-ins", functions));
  const std::string blob = file("magic_wand/params.bin");
  graph.load_params(bytes_of(blob));
  EXPECT_EQ(graph.params().size(), 17U);
  EXPECT_EQ(save_params(graph.params()), save_params(load_params(exec, bytes_of(blob))));
  graph.get_input(0);
  graph.run();
  EXPECT_THAT(named, SizeIs(testing::Gt(5)));
  EXPECT_EQ(called, named);
}

}  // namespace
}  // namespace kiln::test
