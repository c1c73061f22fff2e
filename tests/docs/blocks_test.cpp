// Runs the docs' C and C++, each block with what its page takes for granted.
#include <kiln/kiln.h>

#include <iostream>
#include <kiln/remote.hpp>

#include "kernels/cpp-1"
#include "tests/remote/server_process.hpp"

extern "C" KilnCallback docs_callback();
extern "C" KilnStatus docs_launch(float* four_results);

namespace kiln::test {
namespace {

using namespace std::chrono_literals;

std::string block(const std::string& name) { return read_text(KILN_BLOCKS "/" + name); }

class Docs : public testing::Test {
 protected:
  static constexpr int n = 1024;

  Docs() {
    setenv("KILN_DEVICE", "cpu", 1);
    fs::current_path(folder.path());
    fs::copy_file(KILN_TVM_LIBRARY, "lib.so");
    folder.write("sim.cpp", block("kernels/cpp-1"));
  }
  void TearDown() override { fs::current_path("/"); }

  static std::vector<std::byte> module_file() {
    return build_module_file(KILN_DOCS_TEST_DIR "/sim.cpp", {.compile{.include_dirs{KILN_BLOCKS}}})
        .bytes;
  }

  TemporaryFolder folder;
};

// For the blocks that start from an executor and a module.
class DocsWithSim : public Docs {
 protected:
  Executor exec{"cpu"};
  Module sim = exec.compile_file(KILN_DOCS_TEST_DIR "/sim.cpp", {.include_dirs{KILN_BLOCKS}});
  Tensor x = exec.upload(Floats(n, 1));
  Tensor y = exec.zeros<float>({n});
  Tensor total = exec.zeros<double>({});
};

TEST_F(Docs, Readme) {
  folder.write("sim.cpp", block("README/cpp-1"));
#include "README/cpp-2"
  EXPECT_EQ(result, Floats(n, 2));
}

TEST_F(Docs, HostApi) {
#include "host-api/cpp-1"
  EXPECT_EQ(result, Floats(n, 2));
}

TEST_F(Docs, Recordings) {
  const Executor exec("cpu");
  const Module sim = exec.compile(block("README/cpp-1") + R"(
    KILN_KERNEL void weigh(Index<1> i, View<const float> m, Sum<double> total) { total += m[i]; })");
  const Tensor mass = exec.upload(Floats(n, 2));
  const Tensor total = exec.zeros<double>({});
#include "host-api/cpp-2"
  EXPECT_EQ(total.item<double>(), 2 * n);
}

TEST_F(Docs, AKernelOnTheHost) {
#include "kernels/cpp-5"
  EXPECT_EQ(y, Floats(n, 2));
}

TEST_F(DocsWithSim, TheKernelLanguage) {
  const auto seen = sim.kernel("vectors").call<Vec<float, 3>>();
  EXPECT_LT(norm(seen - Vec<float, 3>(255, -2, 1)), 1e-4);
  EXPECT_EQ(sim.kernel("draw").call<float>(1, 2, 3), Random(1, 2, 3).uniform());
  const LogCapture log;
  sim.kernel("report").launch({1}, x, 1);
  sim.kernel("report").launch({1}, x, 0);
  EXPECT_ERROR(kernel_failed, exec.wait(), "assertion failed: mass > 0");
  EXPECT_THAT(log.prints, ElementsAre("0 moves at 1"));
  const Tensor top = exec.zeros<float>({});
  sim.kernel("energy").launch({1}, exec.upload(Floats{0, 3, 4}, {1, 3}), total, top);
  EXPECT_EQ(top.item<float>(), 5);
}

TEST_F(DocsWithSim, Algorithms) {
  const Tensor cell_of = exec.upload(Ints{2, 0, 1});
  const Tensor particles = exec.upload(Ints{7, 8, 9});
  const Tensor counts = exec.upload(Ints{1, 1, 1});
  const Tensor ids = exec.upload(Ints{0, 1, 2});
  const Tensor is_hot = exec.upload(Ints{0, 1, 0});
  const Tensor starts = exec.empty<int>({3});
  const Tensor hot = exec.empty<int>({3});
  const Tensor count = exec.empty<std::uint32_t>({});
#include "algorithms/cpp-1"
  EXPECT_EQ(starts.to_vector<int>(), (Ints{0, 1, 2}));
  EXPECT_EQ(particles.to_vector<int>(), (Ints{8, 0, 7}));
}

TEST_F(DocsWithSim, Fields) {
  const Tensor cells = exec.zeros<int>({n, 3});
#include "fields/cpp-2"
  EXPECT_EQ(total.item<double>(), n);
}

TEST_F(DocsWithSim, Groups) {
  x.select(0, 0).fill(5);
#include "groups/cpp-2"
  EXPECT_EQ(x.select(0, 255).item<float>(), 5);
}

TEST_F(DocsWithSim, Functions) {
#include "functions/cpp-1"
  EXPECT_EQ(six, 6);
  EXPECT_EQ(y.to_vector<float>(), Floats(n, 2));
#include "functions/cpp-2"
  EXPECT_THAT(seconds_per_call, SizeIs(5));
}

TEST_F(DocsWithSim, AGraphOfTvmsFunctions) {
  const std::string json = R"({
    "nodes": [{"op": "null", "name": "data", "inputs": []},
              {"op": "tvm_op", "name": "y", "inputs": [[0, 0]], "attrs": {"func_name": "add_one"}}],
    "arg_nodes": [0], "heads": [[1, 0]], "node_row_ptr": [0, 1, 2],
    "attrs": {"dltype": ["list_str", ["float32", "float32"]],
              "shape": ["list_shape", [[1024], [1024]]], "storage_id": ["list_int", [0, 1]]}})";
  const std::vector<std::byte> blob = save_params({});
#include "graphs/cpp-1"
  EXPECT_EQ(y, Floats(n, 2));
}

TEST_F(DocsWithSim, AGraphOfKernels) {
  const Graph graph(exec, block("graphs/json-1"), sim);
  graph.set_input("x", exec.upload(Floats(12, 3), {4, 3}));
  graph.run();
  EXPECT_EQ(graph.get_output(0).to_vector<float>(), Floats(12, 6));
}

TEST_F(DocsWithSim, Modules) {
  const std::vector<std::byte> file = module_file();
  folder.write("sim.kiln", {reinterpret_cast<const char*>(file.data()), file.size()});
#include "modules/cpp-1"
  EXPECT_TRUE(sim.kernel("smooth"));
  const EmbeddedModule embedded("sim", file);
  const Range range({2}, {n - 2});
  const Tensor& out = y;
  const Tensor& in = x;
#include "modules/cpp-2"
  EXPECT_EQ(out.slice(0, 1, 3).to_vector<float>(), (Floats{0, 1}));
}

Texts ranges;
void push_range(std::string_view name) { ranges.emplace_back(name); }
void pop_range() { ranges.emplace_back("end"); }
void add(const std::string& name, std::chrono::nanoseconds /*time*/) {
  push_range("timed " + name);
}

TEST_F(DocsWithSim, Profiling) {
  const auto run_some_steps = [&] { sim.kernel("axpy<float>").launch({n}, y, x, 1); };
#include "profiling/cpp-1"
  EXPECT_THAT(read_text("trace.json"), HasSubstr("axpy<float>"));
#include "profiling/cpp-2"
  run_some_steps();
  exec.wait();
  EXPECT_THAT(ranges, testing::UnorderedElementsAre("axpy<float>", "end", "timed axpy<float>"));
}

TEST_F(DocsWithSim, LlvmIr) {
  exec.compile(block("llvm-ir/llvm-1") + block("llvm-ir/llvm-2")).kernel("scale").launch({n}, x, 3);
  EXPECT_EQ(x.to_vector<float>(), Floats(n, 3));
}

TEST_F(Docs, TvmsLibraries) {
  const Tensor a = Executor("cpu").upload(Floats(n, 1));
  const Tensor b = Executor("cpu").zeros<float>({n});
#include "tvm-libraries/cpp-1"
  EXPECT_EQ(b.to_vector<float>(), Floats(n, 2));
}

TEST_F(Docs, ARemoteSession) {
  const ServerProcess server;
  const std::string url = server.url("");
  const std::string file = read_text("lib.so");
  const Bytes bytes = bytes_of(file);
  const Floats values(n, 1);
#include "remote/cpp-1"
  EXPECT_EQ(result, Floats(n, 2));
}

TEST_F(Docs, AStreamOfTheCallers) {
  setenv("KILN_STANDIN_DEVICES", "2", 1);
  if (!fs::exists(KILN_BLOCKS "/../standins/cuda")) GTEST_SKIP() << "there is no CUDA stand-in";
  void* const my_stream = nullptr;  // The default one.
#include "gpu/cpp-1"
  EXPECT_EQ(exec.native_stream(), my_stream);
  EXPECT_EQ(exec.upload(Ints{4}).item<int>(), 4);
}

TEST_F(Docs, TheCApi) {
  folder.write("sim.cpp", block("README/cpp-1"));
  Floats results(4);
  ASSERT_EQ(docs_launch(results.data()), KILN_OK) << kiln_last_error();
  EXPECT_EQ(results, Floats(4, 3));

  KilnFunction* halve = nullptr;
  ASSERT_EQ(kiln_function_create(docs_callback(), nullptr, nullptr, &halve), KILN_OK);
  KilnValue value = kiln_floating(3);
  EXPECT_EQ(kiln_call(halve, &value, 0, nullptr), KILN_INVALID_ARGUMENT);
  ASSERT_EQ(kiln_call(halve, &value, 1, &value), KILN_OK);
  EXPECT_EQ(value.as.floating, 1.5);
  kiln_release(halve);
}

// The device of the guide is the CPU's, behind a back end of its own.
#include "CONTRIBUTING/cpp-1"

TEST_F(Docs, ANewBackEnd) {
#include "CONTRIBUTING/cpp-2"
  EXPECT_EQ(exec.upload(Ints{4}).item<int>(), 4);
  EXPECT_EQ(list_backends().back().devices.at(0).id, "mine");
}

}  // namespace
}  // namespace kiln::test
