// The functions of legacy.c.
#include <pthread.h>

#include <set>

#include "tests/core/remote_like_device.hpp"
#include "tests/graph/graph_text.hpp"
#include "tests/tvm/support.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;
using Longs = std::vector<std::int64_t>;

class Legacy : public testing::TestWithParam<std::string> {
 protected:
  Function function(std::string_view name) const { return library.function(name); }
  void provide(const Function& callee) const {
    library.import(Module::from_functions("helpers", {{"test.callee", callee}}));
  }

  Executor exec = cpu_with(4);
  Module library = exec.load(tvm_file("legacy_" + GetParam() + ".so"));
};
INSTANTIATE_TEST_SUITE_P(, Legacy, testing::Values("slots", "direct"),
                         [](const auto& test) { return test.param; });

TEST_P(Legacy, TheEntryHasBothItsNames) {
  const Tensor a = exec.upload(ramp(3));
  for (const char* name : {"add", "main", "__tvm_main__"}) {
    const Tensor sum = exec.zeros<float>({3});
    function(name)(a, a, sum);
    EXPECT_EQ(sum.to_vector<float>(), ramp(3, 0, 2)) << name;
  }
  EXPECT_FALSE(library.find_function("memset"));
  EXPECT_ERROR(not_found, library.kernel("add"), "function()");
}

TEST_P(Legacy, PassesEachKindOfValue) {
  const Function echo = function("echo");
  int place = 0;
  EXPECT_TRUE(echo(nullptr).is_none());
  EXPECT_EQ(echo(-(std::int64_t{1} << 40)).as<std::int64_t>(), -(std::int64_t{1} << 40));
  EXPECT_TRUE(echo(true).as<bool>());
  EXPECT_EQ(echo(0.1).as<double>(), 0.1);
  EXPECT_EQ(echo(std::string_view("héllo!").substr(0, 6)).as<std::string>(), "héllo");
  EXPECT_EQ(echo(Value::bytes_of(0.0)).as<Bytes>().size(), 8U);
  EXPECT_EQ(echo(DeviceId{2, 3}).as<DeviceId>(), (DeviceId{2, 3}));
  EXPECT_EQ(echo(static_cast<void*>(&place)).as<void*>(), &place);
  for (const char* name : {"float32x4", "bool", "uint8"})
    EXPECT_EQ(echo(ElementType::parse(name)).as<ElementType>().name(), name);
  EXPECT_EQ(function("bits")(exec.zeros<bool>({1})).as<int>(), 1);
  EXPECT_ERROR(invalid_argument, echo(std::string(2, '\0')), "zero byte");
  EXPECT_ERROR(call_failed, echo(), "returned -1, and gave no reason");
}

TEST_P(Legacy, GetsAlignedCopiesOfOtherTensors) {
  const Tensor all = exec.upload(ramp(64));
  const Tensor part = all.slice(0, 16, 19);  // Aligned for the newer ABI, but not for this one.
  function("add")(part, part, part);
  EXPECT_THAT(all.slice(0, 15, 20).to_vector<float>(), ElementsAre(15, 32, 34, 36, 19));

  // The copy of an input is not written back over an output that it overlaps.
  const Tensor backwards = all.slice(0, 2, -1, -1);
  function("add")(backwards, backwards.as_read_only(), all.slice(0, 0, 3));
  EXPECT_THAT(all.slice(0, 0, 3).to_vector<float>(), ElementsAre(4, 2, 0));

  EXPECT_ERROR(invalid_argument, function("add")(part, part, part.as_read_only()),
               "writes to a read-only");
  EXPECT_EQ(part.select(0, 0).item<float>(), 32);
}

TEST_P(Legacy, ServesAGraphOnAnotherDevice) {
  register_remote_like_backend();
  const Executor other("remote_like");
  library.import(test_kernels(other));
  GraphText text;
  const int x = text.input("x", "[3]");
  const int scaled =
      text.call("axpy", {text.call("add", {x, x}, {{"[3]"}})}, {{"[3]"}}, R"("a": 3)");
  const Graph graph(other, text.json({text.call("add", {scaled, x}, {{"[3]"}})}), library);
  graph.set_input(0, exec.upload(ramp(3)));
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), ramp(3, 0, 7));
}

TEST_P(Legacy, AGraphsErrorNamesTheNode) {
  GraphText text;
  const int x = text.input("x", "[3, 1]");
  const Graph graph(exec, text.json({text.call("add", {x, x}, {{"[3, 1]"}})}), library);
  graph.get_input("x");
  EXPECT_ERROR(call_failed, graph.run(), "node 1 ('add1')", "ndim is expected to equal 1");
  EXPECT_ERROR(invalid_state, exec.record([&] { graph.run(); }), "record()");
  EXPECT_ERROR(invalid_state, exec.record([&] { function("echo")(1); }), "record()");
}

TEST_P(Legacy, WorkspaceIsAlignedAndReused) {
  const Function use = function("use_workspace");
  const auto address = use(1000, false).as<std::int64_t>();
  EXPECT_EQ(address % 128, 0);
  EXPECT_EQ(use(900, false).as<std::int64_t>(), address);
  EXPECT_ERROR(call_failed, use(1000, true),
               "workspace in hand");  // LeakSanitizer checks the rest.
  EXPECT_ERROR(out_of_memory, use(std::int64_t{1} << 60, false), "workspace");
}

TEST_P(Legacy, TasksRunTogetherOnTheExecutorsThreads) {
  const Tensor threads = exec.zeros<std::int64_t>({4});
  const Tensor neighbours = exec.zeros<std::int64_t>({4});
  std::set<std::int64_t> all;
  for (int round = 0; round < 20; ++round) {
    function("barrier")(threads, neighbours, 0, -1);
    const Longs seen = threads.to_vector<std::int64_t>();
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 4U);
    EXPECT_THAT(neighbours.to_vector<std::int64_t>(),
                ElementsAre(seen[1], seen[2], seen[3], seen[0]));
    all.insert(seen.begin(), seen.end());
  }
  ASSERT_EQ(all.size(), 4U);
  EXPECT_EQ(all.erase(static_cast<std::int64_t>(pthread_self())), 1U);
  for (const std::int64_t thread : all) {
    std::array<char, 16> name{};
    pthread_getname_np(static_cast<pthread_t>(thread), name.data(), name.size());
    EXPECT_THAT(name.data(), testing::StartsWith("kiln-cpu-"));
  }
}

TEST_P(Legacy, ABarrierThatCannotBePassedIsAnErrorAndNoHang) {
  const Tensor room = exec.zeros<std::int64_t>({8});
  for (int failing = 0; failing < 4; ++failing)
    EXPECT_ERROR(call_failed, function("barrier")(room, room, 0, failing), "this task fails");
  EXPECT_ERROR(unsupported, function("barrier")(room, room, 5, -1), "5 tasks", "there are 4");
}

TEST_P(Legacy, LoopsNestAndMayHaveAnyNumberOfTasks) {
  for (const int tasks : {1, 3, 5000}) {
    const Tensor total = exec.zeros<std::int64_t>({1});
    function("nest")(total, tasks);
    EXPECT_EQ(total.item<std::int64_t>(), 6 * tasks);
  }
}

TEST_P(Legacy, CallsItsImportsBeforeTheGlobalFunctions) {
  register_function("test.callee", [] { return "global"; });
  EXPECT_EQ(exec.load(library.name()).function("call_out")().as<std::string>(), "global");
  provide([] { return "imported"; });
  EXPECT_EQ(function("call_out")().as<std::string>(), "imported");
  remove_function("test.callee");
}

TEST_P(Legacy, ACalleeInAParallelLoopCanUseItsTensorsButNotWaitForTheLoop) {
  bool waits = false;
  provide([&](const Tensor& tensor, int task) {
    if (waits) exec.wait();
    const Tensor own = tensor.select(0, task);
    own.fill(own.item<int>() + task);
  });
  const Tensor x = exec.upload(Ints(4, 10));
  function("call_out_in_parallel")(x);
  EXPECT_EQ(x.to_vector<int>(), (Ints{10, 11, 12, 13}));
  waits = true;
  EXPECT_ERROR(invalid_state, function("call_out_in_parallel")(x), "inside a parallel loop");
}

TEST_P(Legacy, AFunctionOutlivesItsModuleAndExecutor) {
  const Function echo = Executor("cpu").load(library.name()).function("echo");
  EXPECT_EQ(echo(4).as<int>(), 4);
}

}  // namespace
}  // namespace kiln::test
