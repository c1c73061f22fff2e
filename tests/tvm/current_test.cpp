// Libraries that build_libraries.py has just compiled with the installed TVM.
#include <thread>

#include "tests/graph/graph_text.hpp"
#include "tests/modules/support.hpp"
#include "tests/tvm/support.hpp"

namespace kiln::test {
namespace {

class Current : public testing::Test {
 protected:
  Executor exec = cpu_with(3);
  Module library = exec.load(tvm_file("current.so"));
};

TEST_F(Current, RunsAParallelLoopAfterTheQueuedWork) {
  const Tensor a = exec.zeros<float>({1024});
  const Tensor b = exec.zeros<float>({1024});
  test_kernels(exec).kernel("axpy").launch({1024}, a, exec.upload(ramp(1024)), 2);
  EXPECT_TRUE(library.function("add_one")(a, b).is_none());
  EXPECT_EQ(b.to_vector<float>(), ramp(1024, 1, 2));
  EXPECT_THAT(library.function_names(), testing::IsSupersetOf({"add", "add_one", "weigh"}));
}

TEST_F(Current, UsesWorkspaceAndPassesNumbers) {
  const Tensor b = exec.zeros<float>({4096});
  library.function("reversed_squares")(exec.upload(ramp(4096)), b);
  EXPECT_EQ(b.select(0, 4092).item<float>(), 9);
  EXPECT_EQ(library.function("weigh")(3, 0.5).as<double>(), 1.5);
}

TEST_F(Current, TakesHalvesAndBools) {
  const Tensor halves = exec.empty({2}, DataType::parse("float16"));
  const Tensor sum = exec.empty({2}, halves.dtype());
  halves.fill(1.5);
  library.function("add_halves")(halves, halves, sum);
  std::array<std::uint16_t, 2> bits{};
  sum.copy_to_bytes(std::as_writable_bytes(std::span(bits)));
  EXPECT_THAT(bits, testing::Each(0x4200));

  const Tensor signs = exec.zeros<bool>({2});
  library.function("is_positive")(exec.upload(Floats{-1, 1}), signs);
  EXPECT_THAT(signs.to_vector<bool>(), ElementsAre(false, true));
}

TEST_F(Current, MisalignedAndStridedTensorsGiveTheSameValues) {
  const Tensor in = exec.upload(ramp(4096));
  for (const int first : {1, 4, 8}) {
    for (const int step : {1, 2}) {
      const Tensor out = exec.zeros<float>({4096});
      const auto part = [&](const Tensor& all) {
        return all.slice(0, first, first + (1024 * step), step);
      };
      library.function("add_one")(part(in), part(out));
      EXPECT_EQ(part(out).to_vector<float>(), ramp(1024, first + 1, step));
      EXPECT_EQ(out.select(0, first - 1).item<float>(), 0);
    }
  }
}

TEST_F(Current, ItsErrorsBecomeOurs) {
  const Function add_one = library.function("add_one");
  const Tensor small = exec.zeros<float>({5});
  EXPECT_ERROR(call_failed, add_one(small, small), "'add_one' of", "current.so", "ValueError",
               "1024");
  EXPECT_ERROR(call_failed, add_one(small), "TypeError");
  EXPECT_ERROR(call_failed, add_one(1, "text"), "TypeError");
  EXPECT_ERROR(unsupported, add_one(add_one, small), "argument 0", "a function");
}

TEST_F(Current, CallsOutWithValuesAndBringsExceptionsBack) {
  const Tensor x = exec.zeros<float>({4});
  const Function call_out = library.function("call_out");
  EXPECT_ERROR(not_found, call_out(x, 1), "calls 'test.callee'");
  const Function callee = [](const Tensor& tensor, int code, std::string_view text) {
    if (code < 0) throw std::range_error("negative");
    tensor.fill(code);
    return text.size();
  };
  library.import(Module::from_functions("helpers", {{"test.callee", callee}}));
  EXPECT_EQ(call_out(x, 7).as<int>(), 5);
  EXPECT_EQ(x.to_vector<float>(), Floats(4, 7));
  EXPECT_THROW(call_out(x, -1), std::range_error);
}

TEST_F(Current, ServesSeveralThreadsAtOnce) {
  const auto work = [&](float first) {
    const Tensor a = exec.upload(ramp(1024, first));
    const Tensor b = exec.zeros<float>({1024});
    for (int round = 0; round < 100; ++round) library.function("add_one")(a, b);
    EXPECT_EQ(b.to_vector<float>(), ramp(1024, first + 1));
  };
  const std::jthread other(work, 5);
  work(9);
}

TEST_F(Current, IsAGraphsOperatorsBesideKernelsAndWithLanes) {
  library.import(test_kernels(exec));
  GraphText text;
  const int x = text.input("x", "[2]", "float32x4");
  const int twice = text.call("add_lanes", {x, x}, {{"[2]", "float32x4"}});
  const int flat = text.call("__nop", {twice}, {{"[2, 4]"}});
  const int sum = text.call("add", {flat, flat}, {{"[2, 4]"}}, R"("flatten_data": "1")");
  const int scaled = text.call("axpy", {sum}, {{"[8]"}}, R"("a": "0.5", "flatten_data": "1")");
  const Graph graph(exec, text.json({text.call("add", {scaled, scaled}, {{"[8]"}})}), library);
  graph.set_input("x", exec.upload(ramp(8), {2, 4}));
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), ramp(8, 0, 4));
}

TEST_F(Current, ParametersThatTvmSavedAreRead) {
  const Params params = load_params(exec, bytes_of(read_text(tvm_file("params.bin"))));
  ASSERT_EQ(params.size(), 3U);
  EXPECT_EQ(params.at("weight").shape(), Shape(2, 3));
  EXPECT_EQ(params.at("weight").to_vector<float>(), ramp(6));
  EXPECT_THAT(params.at("mask").to_vector<bool>(), ElementsAre(true, false));
  EXPECT_EQ(params.at("half").dtype().to_string(), "float16");
}

}  // namespace
}  // namespace kiln::test
