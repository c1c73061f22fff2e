#include <gmock/gmock.h>

#include <random>

#include "tests/graph/operators.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

KILN_ON_EACH_DEVICE(Running);

TEST_P(Running, InputsAreCheckedAndMustBeSet) {
  const Graph graph(exec, sum_graph(), host_operators());
  EXPECT_EQ(graph.inputs().at(1).name, "w");
  EXPECT_EQ(graph.outputs().at(0).shape, Shape{2});
  EXPECT_EQ(graph.input_index(std::string("w")), 1U);
  EXPECT_ERROR(invalid_state, graph.run(), "never set: x, w");
  const Tensor two = exec.upload(Floats{1, 2});
  EXPECT_ERROR(not_found, graph.set_input("y", two), "no input 'y'", "x, w");
  EXPECT_ERROR(not_found, graph.get_output(-1), "no output -1");
  EXPECT_ERROR(invalid_argument, graph.set_input(0, exec.zeros<int>({2})),
               "input 'x' is float32[2]", "int32[2]");
  EXPECT_ERROR(invalid_argument, graph.set_input(0, {}), "empty");
  EXPECT_ERROR(invalid_argument, graph.bind_input(0, two.slice(0, 1, -1, -1)), "row-major");
  EXPECT_ERROR(invalid_argument, graph.bind_input(0, open().zeros<float>({2})), "another executor");
  EXPECT_ERROR(invalid_argument, graph.bind_output(0, two.as_read_only()), "read-only");
  graph.set_input(0, open().upload(Floats{5, 6}));
  graph.bind_input("w", two.as_read_only());
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), (Floats{6, 8}));
  graph.bind_input("w", {});
  EXPECT_ERROR(invalid_state, graph.run(), "never set: w");
}

TEST_P(Running, SettingABoundInputLeavesTheCallersTensorAlone) {
  const Graph graph(exec, sum_graph(), host_operators());
  const Tensor mine = exec.upload(Floats{1, 2});
  graph.bind_input("x", mine);
  EXPECT_EQ(graph.get_input("x").data(), mine.data());
  graph.set_input("x", exec.upload(Floats{7, 8}));
  EXPECT_EQ(mine.to_vector<float>(), (Floats{1, 2}));
  EXPECT_EQ(graph.get_input("x").to_vector<float>(), (Floats{7, 8}));
}

TEST_P(Running, AnInputWhoseStorageIsReusedLastsFromRunToRun) {
  GraphText text;
  const int x = text.input("x", "[1]", "float32", 0);
  const int twice = text.call("add", {x, x}, {{"[1]"}});
  const Graph graph(exec, text.json({text.call("add", {twice, twice}, {{"[1]", "float32", 0}})}),
                    host_operators());
  graph.load_params(save_params({{"x", exec.upload(Floats{1})}}));
  graph.run();
  graph.run();
  EXPECT_EQ(graph.get_output(0).item<float>(), 4);
  EXPECT_EQ(graph.params().at("x").item<float>(), 1);
}

TEST_P(Running, RebindingAnInputUpdatesEveryAlias) {
  GraphText text;
  const int row =
      text.call("__nop", {text.input("x", "[2]", "float32", 0)}, {{"[1, 2]", "float32", 0}});
  const int column = text.call("__nop", {row}, {{"[2, 1]", "float32", 0}});
  const Graph graph(exec, text.json({text.call("add", {row, column}, {{"[2]"}}), column}),
                    host_operators());
  for (const float value : {1.0F, 5.0F}) {
    graph.bind_input("x", exec.upload(Floats{value, 2}));
    graph.run();
    EXPECT_EQ(graph.get_output(0).to_vector<float>(), (Floats{2 * value, 4}));
    EXPECT_EQ(graph.get_output(1).data(), graph.get_input(0).data());
  }
}

TEST_P(Running, AHeadThatNamesAnInputGivesTheBoundData) {
  GraphText text;
  const int x = text.input("x", "[2]");
  const Graph graph(exec, text.json({x, x}), host_operators());
  const Tensor out = exec.zeros<float>({2});
  graph.bind_input("x", exec.upload(Floats{3, 4}));
  graph.bind_output(1, out);
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), (Floats{3, 4}));
  EXPECT_EQ(out.to_vector<float>(), (Floats{3, 4}));
}

TEST_P(Running, GetOutputGivesTheBoundBuffersResult) {
  const Graph graph(exec, sum_graph(), host_operators());
  graph.get_input("x").fill(1);
  graph.get_input("w").fill(1);
  graph.run();
  const Tensor out = exec.zeros<float>({2});
  graph.bind_output(0, out);
  graph.get_input("x").fill(5);
  graph.run();
  EXPECT_EQ(graph.get_output(0).data(), out.data());
  EXPECT_EQ(out.to_vector<float>(), (Floats{6, 6}));
}

TEST_P(Running, ItsOwnOutputOrOneTensorCanBeBothInputAndOutput) {
  GraphText text;
  const int x = text.input("x", "[2]");
  const int twice = text.call("add", {x, x}, {{"[2]"}});
  const Graph graph(exec, text.json({twice, text.call("add", {twice, x}, {{"[2]"}})}),
                    host_operators());
  for (const bool is_own : {true, false}) {
    const Tensor state = is_own ? graph.get_output(0) : exec.zeros<float>({2});
    state.fill(1);
    graph.bind_input("x", state);
    if (!is_own) graph.bind_output(0, state);
    graph.run();
    graph.run();
    EXPECT_EQ(state.to_vector<float>(), (Floats{4, 4}));
    EXPECT_EQ(graph.get_output(1).to_vector<float>(), (Floats{6, 6}));
  }
}

// Random sums, reshapes and copies, whose storage is reused as soon as it may be.
TEST_P(Running, BindingsNeverChangeAResult) {
  std::mt19937 random(7);
  for (int round = 0; round < 60; ++round) {
    struct Live {
      int entry;
      int storage;
      float value;
    };
    GraphText text;
    std::vector<Live> live{{text.input("a", "[1]", "float32", 0), 0, 1},
                           {text.input("b", "[1]", "float32", 1), 1, 100}};
    for (int node = 0; node < 8; ++node) {
      const Live a = live[random() % live.size()];
      const Live b = live[random() % live.size()];
      const unsigned kind = random() % 4;
      const int storage = kind == 0 ? a.storage : static_cast<int>(random() % 5);
      if (kind != 0) std::erase_if(live, [&](const Live& old) { return old.storage == storage; });
      const std::vector<GraphText::Output> out{{"[1]", "float32", storage}};
      live.push_back(
          kind < 2
              ? Live{text.call(kind == 0 ? "__nop" : "__copy", {a.entry}, out), storage, a.value}
              : Live{text.call("add", {a.entry, b.entry}, out), storage, a.value + b.value});
    }
    const std::array heads{live[random() % live.size()], live[random() % live.size()], live.back()};
    const Graph graph(exec, text.json({heads[0].entry, heads[1].entry, heads[2].entry}),
                      host_operators());
    const std::array inputs{exec.upload(Floats{1}), exec.upload(Floats{100})};
    for (int i = 0; i < 2; ++i)
      random() % 2 == 0 ? graph.set_input(i, inputs[i]) : graph.bind_input(i, inputs[i]);
    for (int i = 0; i < 3; ++i)
      graph.bind_output(i, random() % 2 == 0 ? Tensor() : exec.zeros<float>({1}));
    graph.run();
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(graph.get_output(i).item<float>(), heads[i].value) << round;
    EXPECT_EQ(inputs[0].item<float>() + inputs[1].item<float>(), 101) << round;
  }
}

TEST_P(Running, AGraphOfKernelsIsOneReplay) {
  struct Ranges : ProfilerHook {
    void on_begin(ProfileEventKind /*kind*/, std::string_view name) noexcept override {
      names.emplace_back(name);
    }
    Texts names;
  };
  GraphText text;
  int last = 0;
  for (int node = 0; node < 10'000; ++node)
    last = text.call("add", {}, {{"[2]", "int32", 0}}, R"("amount": 2)");
  const Graph graph(exec, text.json({last}), test_kernels(exec));
  const auto ranges = std::make_shared<Ranges>();
  exec.start_profiling({.max_events = 0, .hook = ranges});
  graph.run();
  exec.stop_profiling();
  EXPECT_THAT(ranges->names, ElementsAre("replay"));
  EXPECT_EQ(graph.get_output(0).to_vector<int>(), Ints(2, 20'000));
  EXPECT_ERROR(invalid_argument, Graph(open(), text.json({last}), test_kernels(exec)), "node 0",
               "another executor");
}

TEST_P(Running, AKernelsFailureComesAtTheWait) {
  GraphText text;
  const int out = text.call("axpy", {text.input("x", "[2]")}, {{"[3]"}}, R"("a": 1)");
  const Graph graph(exec, text.json({out}), test_kernels(exec));
  graph.get_input(0);
  graph.run();
  EXPECT_ERROR(kernel_failed, exec.wait(), "axpy", "index 2 is outside");
}

TEST_P(Running, AsAModuleItHasTheFunctionsOfTvmsExecutor) {
  const std::vector<std::byte> blob = save_params({{"w", exec.upload(Floats{3, 4})}});
  const Module first = Graph(exec, sum_graph(), host_operators()).as_module();
  const Module second = Graph(exec, sum_graph(), host_operators()).as_module();
  first.function("load_params")(blob);
  second.function("share_params")(first, blob);
  second.function("set_input")("x", exec.upload(Floats{1, 2}));
  second.function("run")();
  const Tensor out = exec.zeros<float>({2});
  second.function("get_output")(0, out);
  EXPECT_EQ(out.to_vector<float>(), (Floats{4, 6}));
  EXPECT_EQ(second.function("get_input")(1).as<Tensor>().data(),
            first.function("get_input")("w").as<Tensor>().data());

  second.function("set_input_zero_copy")(0, exec.upload(Floats{10, 20}));
  second.function("set_output_zero_copy")(0, out);
  second.function("run")();
  EXPECT_EQ(second.function("get_output")(0).as<Tensor>().to_vector<float>(), (Floats{13, 24}));
  EXPECT_EQ(first.function("get_num_inputs")().as<int>(), 2);
  EXPECT_EQ(first.function("get_num_outputs")().as<int>(), 1);
  EXPECT_EQ(first.function("get_input_index")("absent").as<int>(), -1);
  EXPECT_EQ(first.function("get_output_index")("add2").as<int>(), 0);
  EXPECT_THAT(first.function("get_input_info")().as<std::string>(),
              HasSubstr(R"({"dtype":"float32","name":"w","shape":[2]})"));
}

}  // namespace
}  // namespace kiln::test
