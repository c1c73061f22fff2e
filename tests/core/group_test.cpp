// What groups, counted launches and algorithms refuse. tests/conformance has what they compute.
#include <kiln/module_file.hpp>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

constexpr const char* kHeader = "#include <kiln/kernel.hpp>\nusing namespace kiln;\n";

class GroupRefusals : public testing::Test {
 protected:
  Kernel compile(const std::string& source, const CompileOptions& options = {}) const {
    return exec.compile(kHeader + source, options).kernel("k");
  }

  static std::string tile_of(int floats) {
    return "KILN_KERNEL void k(Group<32> g, View<float> x, Shared<float, " +
           std::to_string(floats) +
           "> t) { t[g.number()] = x[g.index()]; g.barrier(); x[g.index()] = t[31 - g.number()]; }";
  }

  Executor exec{"cpu"};
};

TEST_F(GroupRefusals, MisplacedParametersAreCompileErrors) {
  for (const Texts& row :
       std::vector<Texts>{{"int, Group<4>", "a Group can only be a kernel's first parameter"},
                          {"Index<1>, Shared<int, 4>", "a Shared array needs a Group"},
                          {"Group<4>, Both", "not a member of one"},
                          {"Group<32, 33>", "the limit is 1024 items"},
                          {"Group<0>", "extents are at least 1"},
                          {"Group<2, 2, 2, 2>", "a rank of 1 to 3"},
                          {"Group<4>, Shared<int, 1 << 30, 1 << 30, 64>", "over 1 GiB"}}) {
    const std::string source =
        "struct Both { View<int> x; Shared<int, 4> t; };\nKILN_KERNEL void k(" + row[0] + ") {}";
    EXPECT_ERROR(compile_failed, compile(source), row[1]);
  }
}

TEST_F(GroupRefusals, ATileThatIsTooLargeNamesTheLimit) {
  const Tensor x = exec.zeros<float>({32});
  compile(tile_of(65536)).launch({32}, x);
  EXPECT_ERROR(
      unsupported, compile(tile_of(65540)).launch({32}, x),
      "kernel 'k' needs 262160 bytes of shared memory, and the limit on device 'cpu' is 262144");
  for (const auto& [target, floats, limit] :
       {std::tuple("sm_90", 12288,
                   "(16 of them for its barriers and scans), and the limit on this GPU is 49152"),
        std::tuple("gfx942", 20000, "is 65536"), std::tuple("wasm32", 70000, "is 262144")}) {
    const std::string source = kHeader + tile_of(floats);
    const BuildOptions options{.targets = {target}};
    const std::string end = limit;
    EXPECT_ERROR(unsupported, build_module(source, options), end);
  }
}

TEST_F(GroupRefusals, LocalsThatOutliveABarrierHaveALimit) {
  const Kernel kernel = compile(R"(KILN_KERNEL void k(Group<1024> g, View<int> x) {
    int own[200] = {}; own[x[0]] = 1; g.barrier(); x[g.index()] = own[x[1]]; })");
  EXPECT_ERROR(unsupported, kernel.launch({1024}, exec.zeros<int>({1024})),
               "the limit on a CPU is 524288");
}

TEST_F(GroupRefusals, PiecesRunInLanesAndAlsoWithout) {
  for (const CompileOptions& options :
       {CompileOptions{}, {.lanes = 1}, {.lanes = 32}, {.debug = true}}) {
    const Kernel kernel = compile(tile_of(32), options);
    const Tensor x = exec.zeros<float>({64});
    x.select(0, 33).fill(1);
    kernel.launch({64}, x);
    EXPECT_EQ(x.select(0, 62).item<float>(), 1);
    EXPECT_EQ(kernel.entries().front().lanes > 1, options.lanes != 1 && !options.debug);
  }
}

TEST_F(GroupRefusals, ARangeMustSuitTheGroup) {
  const Kernel kernel = compile("KILN_KERNEL void k(Group<4> g, View<std::uint32_t, 0> x) {}");
  const Tensor count = exec.zeros<std::uint32_t>({});
  EXPECT_ERROR(invalid_argument, kernel.launch(exec.field<int>(Layout(1).dense(4)).active(), count),
               "has a Group");
  EXPECT_ERROR(invalid_argument, kernel.launch(Range({INT64_MAX - 3}, {INT64_MAX}), count),
               "too near 2^63");
  EXPECT_ERROR(invalid_argument, kernel.launch(CountedRange(count), count),
               "can write the count of its range, through 'x'");
  EXPECT_ERROR(invalid_argument, kernel.launch(CountedRange(exec.zeros<int>({})), count),
               "must be a tensor of uint32[], but is a tensor of int32[]");
  const CountedRange foreign(Executor("cpu").zeros<std::uint32_t>({}));
  EXPECT_ERROR(invalid_argument, kernel.launch(foreign, count), "another executor");
}

TEST(AlgorithmRefusals, NameTheParameter) {
  const Executor exec("cpu");
  const Tensor x = exec.upload(std::vector{3, 2, 1, 0});
  const Tensor count = exec.zeros<std::uint32_t>({});
  const Tensor floats = exec.zeros<float>({4});
  EXPECT_ERROR(invalid_argument, exclusive_scan(floats, x),
               "exclusive_scan: 'out' must have the length and type");
  EXPECT_ERROR(invalid_argument, inclusive_scan(x, x.reshape({2, 2})),
               "inclusive_scan: 'in' must have rank 1");
  EXPECT_ERROR(invalid_argument, sort(exec.zeros<std::int16_t>({4})),
               "sort: 'keys' must have rank 1");
  EXPECT_ERROR(invalid_argument, sort(x.as_read_only()), "sort: 'keys' must be writable");
  EXPECT_ERROR(invalid_argument, sort(x, count), "sort: 'values' must have a first axis of 4");
  EXPECT_ERROR(invalid_argument, sort(x.slice(0, 0, 3), x.slice(0, 1, 4)),
               "sort: 'values' must not overlap");
  EXPECT_ERROR(invalid_argument, sort(x, Executor("cpu").zeros<int>({4})),
               "sort: 'values' belongs to another");
  EXPECT_ERROR(invalid_argument, compact(x, count, x, floats), "compact: 'mask' must");
  EXPECT_ERROR(invalid_argument, compact(x, x, x, x), "compact: 'count' must");
  EXPECT_ERROR(invalid_argument, compact(floats, count, x, x), "compact: 'out' must");
  EXPECT_EQ(x.to_vector<int>(), (std::vector{3, 2, 1, 0}));
}

TEST(AlgorithmRefusals, WithoutRoomForScratchNothingChanges) {
  ExecutorOptions config;
  config.memory.arena_bytes = 4 << 20;
  const Executor exec("cpu", config);
  const Tensor x = exec.zeros<int>({700'000});
  x.select(0, 0).fill(1);
  const std::uint64_t used = exec.memory_stats().used_bytes;
  EXPECT_ERROR(out_of_memory, sort(x), "2800000");
  EXPECT_EQ(x.select(0, 0).item<int>(), 1);
  EXPECT_EQ(exec.memory_stats().used_bytes, used);
}

TEST(Scan, AnOutputTooLargeForTheCachesHasAnyAlignment) {
  constexpr int kCount = (9 << 20) + 5;
  const Executor exec("cpu");
  const Tensor ones = exec.empty<int>({kCount});
  ones.fill(1);
  const Ints expected = count_up(kCount);
  for (const int skipped : {0, 3}) {
    const Tensor out = exec.zeros<int>({kCount + skipped}).slice(0, skipped, kCount + skipped);
    exclusive_scan(out, ones);
    EXPECT_TRUE(out.to_vector<int>() == expected);
  }
}

TEST(Scan, TheOrderOfASumIsTheSameForAnyNumberOfThreads) {
  std::vector<float> values(700'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 / static_cast<float>(1 + (i % 977));
  std::vector<std::vector<float>> sums;
  for (const int threads : {1, 2, 5}) {
    ExecutorOptions config;
    config.threads = threads;
    const Tensor x = Executor("cpu", config).upload(values);
    inclusive_scan(x, x);
    sums.push_back(x.to_vector<float>());
  }
  EXPECT_TRUE(sums[0] == sums[1] && sums[0] == sums[2]);
}

}  // namespace
}  // namespace kiln::test
