// Kernels whose shape SPIR-V has no word for.
#include <bit>
#include <cmath>
#include <kiln/module_file.hpp>
#include <numeric>
#include <random>

#include "tests/compiler/support.hpp"
#include "tests/conformance/subnormals.hpp"
#include "tests/vulkan/shim/shim.hpp"

namespace kiln::test {
namespace {

using Longs = std::vector<std::int64_t>;

constexpr int kItems = 100;

std::string source_of(const std::string& declarations, const std::string& body) {
  return kPrelude + "#include <cstdint>\n" + declarations +
         "\nKILN_KERNEL void run(Index<1> i, View<int64_t> out, View<const int64_t> in) {\n" +
         body + "\n}";
}

Longs run_on(const char* device, const std::string& source) {
  const Executor exec(device);
  Longs in(kItems);
  for (int i = 0; i < kItems; ++i) in[i] = (i * 37) % kItems;
  const Tensor out = exec.zeros<std::int64_t>({kItems});
  exec.compile(source, {.lanes = 1}).kernel("run").launch({kItems}, out, exec.upload(in));
  return out.to_vector<std::int64_t>();
}

void expect_as_on_cpu(const std::string& declarations, const std::string& body) {
  const std::string source = source_of(declarations, body);
  const Longs expected = run_on("cpu", source);
  EXPECT_NE(expected, Longs(kItems, expected[0])) << "every item has the same result";
  EXPECT_EQ(run_on("vulkan", source), expected);
}

TEST(Kernels, ConditionsHoldFarDeeperThanDriversNest) {
  std::string body = "uint32_t own = in[i];";
  for (int step = 0; step < 120; ++step) {
    body += "own = own * 1664525 + 1; if (own >> 26 == 0) { out[i] = " + std::to_string(step) +
            "; return; }";
  }
  expect_as_on_cpu("", body + "out[i] = -1;");
}

TEST(Kernels, ABranchThatNoItemTakesLoadsNothing) {
  const Executor exec("vulkan");
  const Module module = exec.compile(kPrelude + R"(
    KILN_KERNEL void run(Index<1> i, View<int> out, View<const int> table, int64_t k, int64_t n) {
      if (k < n) out[i] = table[k];
    })",
                                     {.bounds_checks = false});
  const Tensor out = exec.zeros<int>({kItems});
  const Tensor table = exec.upload(std::vector{5, 6, 7});
  module.kernel("run").launch({kItems}, out, table, 1, 3);
  module.kernel("run").launch({kItems}, out, table, std::int64_t{1} << 50, 3);
  EXPECT_EQ(out.to_vector<int>(), std::vector(kItems, 6));
}

TEST(Kernels, JumpsMayEnterAndLeaveLoopsAnywhere) {
  expect_as_on_cpu("", R"(
    int64_t n = in[i], total = 0;
    if (n % 3 == 0) goto middle;
    while (n > 0) {
      total = total * 3 + n;
      for (int k = 0; k < n; ++k) {
        if (total % 17 == k) goto middle;
        if (total % 101 == k) goto done;
      }
      n -= 2;
    middle:
      n -= 5;
      total ^= 9;
    }
    total += 1000;
  done:
    out[i] = total;)");
}

TEST(Kernels, APointerMayBeToALocalATableOrATensor) {
  expect_as_on_cpu(R"(
    constexpr int64_t kPrimes[] = {2, 3, 5, 7};
    struct Row { const int64_t* numbers; char letter; };
    constexpr Row kRows[] = {{kPrimes, 'a'}, {kPrimes + 2, 'b'}};)",
                   R"(
    int64_t near[3] = {i, 2 * i, 3 * i}, far[2] = {-i, 9};
    const int64_t* read[] = {near, far, &in[0], kRows[i % 2].numbers};
    int64_t* write = in[i] % 3 == 0 ? near : in[i] % 3 == 1 ? far : &out[i];
    *write = 100;
    atomic_add(*write, in[i]);
    out[i] += read[in[i] % 4][i % 2] * 1000 + near[0] + far[0] + kRows[in[i] % 2].letter;)");
}

TEST(Kernels, BytesMayBePackedCopiedAndMoved) {
  expect_as_on_cpu(R"(
    struct [[gnu::packed]] Odd { char a; double b; short c; int64_t d : 57, e : 50; };
    struct Large { int words[200]; };)",
                   R"(
    Odd odd[3] = {};
    odd[i % 3] = {char(i), in[i] * 0.5, short(-i), -in[i], i << 40};
    Large first = {}, second;
    first.words[in[i]] = int(i);
    second = first;
    second.words[i] += 1;
    char* bytes = reinterpret_cast<char*>(second.words);
    __builtin_memmove(bytes + i % 7, bytes + in[i] % 5, 400 + i);
    __builtin_memset(bytes + 1, int(i), in[i] % 4);
    uint64_t total = 0;
    for (int word : second.words) total = total * 31 + word;
    const Odd& seen = odd[in[i] % 3];
    out[i] = total + first.words[i] + seen.a + int64_t(seen.b * 2) + seen.c + seen.d + seen.e;)");
}

TEST(Kernels, ASumThatLlvmSolvesNeedsOver64Bits) {
  expect_as_on_cpu("", R"(
    uint64_t total = 0;
    for (uint64_t k = 0, end = uint64_t(in[i]) << 40 | 1; k != end; ++k) total += k * k;
    out[i] = total;)");
}

TEST(Kernels, ACutLoopIsNotBlamedOnAnAssert) {
  const std::string source = source_of("", R"(
    uint32_t turns = 0;
    for (uint32_t own = 1; own != 0 && turns < 100'000 + in[i]; ++turns) own = own * 3 + 2;
    KILN_ASSERT(turns >= 100'000, "too few turns");
    out[i] = turns;)");
  if (std::ranges::count(Executor("vulkan").info().features, "long-loops") != 0) {
    EXPECT_EQ(run_on("vulkan", source), run_on("cpu", source));
    return;
  }
  try {
    run_on("vulkan", source);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const KernelError& error) {
    EXPECT_TRUE(holds(error.what(), {"in run:", "ended the kernel's loops early"}));
  }
}

// A build made ahead of time assumes nothing of a driver's rounding.
template <class T>
void expect_correct_rounding(const Executor& exec, const Module& module, const char* name) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr int kCount = 2000;
  std::mt19937_64 engine(1);
  std::vector<T> in(kCount);
  for (T& value : in) value = std::bit_cast<T>(static_cast<Bits>(engine()));
  const Tensor out = exec.empty<T>({kCount - 1, 3});
  module.kernel(name).launch({kCount - 1}, out, exec.upload(in));
  const std::vector<T> results = out.to_vector<T>();
  const T* result = results.data();
  const bool flushes = flushes_subnormals<T>(exec);
  for (int i = 0; i + 1 < kCount; ++i) {
    for (const T expected :
         {in[i] / in[i + 1], std::sqrt(in[i]), std::fma(in[i], in[i + 1], in[i])}) {
      const bool may_differ = flushes && (is_subnormal(in[i]) || is_subnormal(in[i + 1]) ||
                                          (is_subnormal(expected) && *result == 0));
      ASSERT_TRUE(*result == expected || (std::isnan(*result) && std::isnan(expected)) ||
                  may_differ)
          << std::hexfloat << in[i] << ", " << in[i + 1] << " give " << *result << ", not "
          << expected;
      ++result;
    }
  }
}

TEST(Kernels, PrebuiltArithmeticIsCorrectlyRounded) {
  const BuiltModule built = build_module(kPrelude + R"(
    template <class T>
    KILN_KERNEL void all(Index<1> i, View<Vec<T, 3>> out, View<const T> in) {
      out[i] = {in[i] / in[i + 1], sqrt(in[i]), fma(in[i], in[i + 1], in[i])};
    }
    template void all(Index<1>, View<Vec<float, 3>>, View<const float>);
    template void all(Index<1>, View<Vec<double, 3>>, View<const double>);)",
                                         {.targets = {"vulkan"}});
  const Executor exec("vulkan");
  const Module module = exec.load(built.bytes, "all");
  expect_correct_rounding<float>(exec, module, "all<float>");
  expect_correct_rounding<double>(exec, module, "all<double>");
}

TEST(Kernels, ReductionsAreRightWithAndWithoutSubgroups) {
  const std::string source = kPrelude + R"(
    KILN_KERNEL void run(Index<2> p, Sum<float> sum, Min<int8_t> least, Max<double> most) {
      sum += float(p[0]);
      least.combine(int8_t(5 - p[1]));
      most.combine(-1.5 - p[0] - p[1]);
    })";
  for (const std::set<std::string>& lacks :
       {std::set<std::string>{}, {"shaderSubgroupExtendedTypes", "shaderBufferFloat32AtomicAdd"}}) {
    shim::settings().gpus = {{.lacks = lacks}};
    const Executor exec("vulkan");
    const Tensor sum = exec.zeros<float>({});
    const Tensor bytes = exec.upload(std::vector<std::int8_t>{1, 2, 3, 4});
    const Tensor most = exec.zeros<double>({});
    most.fill(-9.0);
    exec.compile(source).kernel("run").launch({41, 37}, sum, bytes.select(0, 2), most);
    EXPECT_EQ(sum.item<float>(), 37 * 820);
    EXPECT_EQ(bytes.to_vector<std::int8_t>(), (std::vector<std::int8_t>{1, 2, -31, 4}));
    EXPECT_EQ(most.item<double>(), -1.5);
  }
  shim::settings() = {};
}

TEST(Kernels, TheNativeFormIsOneValidModule) {
  const Workshop workshop;
  workshop.run(
      "kiln build " KILN_ROOT
      "/tests/conformance/kernels/reductions.cpp --target vulkan --emit native -o all.spv");
  workshop.run("spirv-val --target-env vulkan1.2 all.spv");
  EXPECT_TRUE(
      holds(workshop.run("spirv-dis all.spv | grep OpEntryPoint"), {"_0\"", "_1\"", "_finish\""}));
}

}  // namespace
}  // namespace kiln::test
