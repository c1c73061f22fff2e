#include "tests/conformance/fixture.hpp"
#include "tests/graph/graph_text.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;

class Graphs : public Conformance {
 protected:
  Graphs() : Conformance("graphs") {}

  Graph graph_of(const std::string& json) const {
    return {exec, json, load_kernels(exec, "graphs")};
  }
};

TEST_F(Graphs, RunKernelsReshapesCopiesAndReductionsOverSharedStorage) {
  const int n = items(10'000);
  const std::string grid = "[" + std::to_string(n) + ", 2]";
  const std::string flat = "[" + std::to_string(2 * n) + "]";
  GraphText text;
  const int x = text.input("x", grid);
  const int tripled = text.call("scale", {x}, {{grid, "float32", 1}}, R"("factor": "3")");
  const int sum = text.call("add", {tripled, text.input("w", grid)}, {{grid, "float32", 2}},
                            R"("flatten_data": "1")");
  const int copy = text.call("__copy", {text.call("__nop", {sum}, {{flat, "float32", 2}})},
                             {{flat, "float32", 1}});
  const int total = text.call("extremes", {copy}, {{"[]"}, {"[]"}}, R"("range": "2:6")");
  const Graph graph = graph_of(text.json({copy, total, total + 1}));

  graph.load_params(save_params({{"w", exec.upload(Floats(2 * n, 1), {n, 2})}}));
  for (const float first : {0.0F, 10.0F}) {
    graph.set_input("x", exec.upload(tabulate(2 * n, [&](int i) { return first + i; }), {n, 2}));
    graph.run();
    EXPECT_EQ(graph.get_output(0).to_vector<float>(),
              tabulate(2 * n, [&](int i) { return (3 * (first + i)) + 1; }));
    EXPECT_EQ(graph.get_output(1).item<float>(), (12 * first) + 46);
    EXPECT_EQ(graph.get_output("extremes6:1").item<float>(), (3 * first) + 7);
  }
}

TEST_F(Graphs, UseBoundTensorsInPlaceAndCanBeRecorded) {
  GraphText text;
  const int x = text.input("x", "[3]");
  const Graph graph = graph_of(text.json({text.call("add", {x, x}, {{"[3]"}})}));
  const Tensor in = exec.upload(Floats{1, 2, 3});
  const Tensor out = exec.zeros<float>({3});
  graph.bind_input("x", in);
  graph.bind_output(0, out);
  EXPECT_EQ(exec.record([&] { graph.run(); }).size(), 1U);
  const Recording step = exec.record([&] {
    graph.run();
    in.copy_from(out);
  });
  step.replay();
  step.replay();
  EXPECT_EQ(out.to_vector<float>(), (Floats{4, 8, 12}));
}

TEST_F(Graphs, AnUpdateInPlaceGivesTheSameResultWithBoundTensors) {
  GraphText text;
  const int total = text.input("total", "[2]", "float32", 0);
  const Graph graph = graph_of(text.json(
      {text.call("accumulate", {total, text.input("more", "[2]")}, {{"[2]", "float32", 0}})}));
  const Tensor start = exec.upload(Floats{10, 20});
  const Tensor out = exec.zeros<float>({2});
  graph.set_input("more", exec.upload(Floats{1, 2}));
  graph.bind_input("total", start);
  graph.bind_output(0, out);
  graph.run();
  graph.run();
  EXPECT_EQ(out.to_vector<float>(), (Floats{11, 22}));
  EXPECT_EQ(start.to_vector<float>(), (Floats{10, 20}));
}

}  // namespace
}  // namespace kiln::test
