// Launches that are large enough to stream their outputs, or to run in tiles.
#include <algorithm>

#include "tests/cpu_memory/support.hpp"

namespace kiln::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kStreams = "past them";
constexpr const char* kTiles = "runs in tiles";

// More than two threads ever expect a cache to keep.
constexpr std::int64_t kLargeBytes = 36 << 20;

// How many elements differ from `expected`, an expression in their index p.
std::int64_t count_wrong(const Executor& executor, const Tensor& tensor,
                         const std::string& expected) {
  const std::string rank = std::to_string(tensor.rank());
  const Tensor wrong = executor.zeros<std::int64_t>({});
  kernel_of(executor,
            "KILN_KERNEL void k(Index<" + rank + "> p, View<const int, " + rank +
                "> x, Sum<int64_t> wrong) { wrong += x[p] != int(" + expected + "); }",
            {.lanes = 1})
      .launch(Range(tensor.shape()), tensor, wrong);
  return wrong.item<std::int64_t>();
}

TEST(Streaming, WritesExactlyTheRangeAtAnyAlignment) {
  const Executor executor = cpu_with(2);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> a, View<int> b) { a[i] = int(i) + 1, b[i] = -int(i); })");
  constexpr std::int64_t kSize = kLargeBytes / 8;
  const Tensor a = executor.zeros<int>({kSize + 64});
  const Tensor b = executor.zeros<int>({kSize + 64});
  for (const int shift : {0, 3, 8}) {
    // Launches take turns at first, so one of the two streams.
    for (int turn = 0; turn < 2; ++turn) {
      a.fill(0);
      b.fill(0);
      kernel.launch(Range({5}, {kSize - 1}), a.slice(0, shift, kSize + shift), b);
      const std::string inside = std::to_string(kSize - 6) + "ULL ? ";
      const std::string place = "(p[0] - " + std::to_string(shift) + ")";
      EXPECT_EQ(count_wrong(executor, a, place + " - 5 < " + inside + place + " + 1 : 0"), 0);
      EXPECT_EQ(count_wrong(executor, b, "p[0] - 5 < " + inside + "-p[0] : 0"), 0);
    }
  }
  EXPECT_THAT(notes_of(kernel), HasSubstr("'a', 'b' past them"));
}

TEST(Streaming, WritesShortRowsOfVectors) {
  const Executor executor = cpu_with(2);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<2> p, View<Vec<int, 3>, 2> out) { out[p] = Vec<int, 3>(p[0], p[1], 7); })");
  const std::int64_t rows = kLargeBytes / 12 / 41;
  const Tensor out = executor.zeros<int>({rows, 43, 3});
  kernel.launch(Range({0, 1}, {rows, 42}), out);
  EXPECT_EQ(count_wrong(executor, out, "p[1] % 42 == 0 ? 0 : p[2] == 2 ? 7 : p[2] ? p[1] : p[0]"),
            0);
  EXPECT_THAT(notes_of(kernel), HasSubstr(kStreams));
}

TEST(Streaming, StopsAtAFailedBoundsCheck) {
  const Executor executor = cpu_with(1);
  const Kernel kernel =
      kernel_of(executor, "KILN_KERNEL void k(Index<2> p, View<int, 2> out) { out[p] = 1; }");
  constexpr std::int64_t kRow = 1001;
  const Tensor out = executor.zeros<int>({40, kRow});
  kernel.launch({kLargeBytes / 4 / kRow, kRow}, out.slice(0, 0, 30));
  EXPECT_THROW(executor.wait(), KernelError);
  EXPECT_EQ(count_wrong(executor, out, "p[0] < 30"), 0);
  EXPECT_THAT(notes_of(kernel), HasSubstr(kStreams));
}

TEST(Streaming, IsOnlyForOutputsThatItemsFillAndNeverRead) {
  const Executor executor = cpu_with(1);
  const Tensor x = executor.zeros<float>({64});
  for (const std::string body : {"y[i] += x[i];", "y[2 * i] = x[i];", "if (x[i] > 0) y[i] = 1;",
                                 "y[i] = tanh(exp(x[i]));"}) {
    const Kernel kernel =
        kernel_of(executor, "KILN_KERNEL void k(Index<1> i, View<float> y, View<const float> x) {" +
                                body + "}");
    kernel.launch({32}, executor.zeros<float>({64}), x);
    EXPECT_THAT(notes_of(kernel), Not(HasSubstr(kStreams))) << body;
  }
}

TEST(Tiles, RunEveryItemOnceAndKeepItsReductions) {
  for (const int threads : {1, 3}) {
    const Executor executor = cpu_with(threads);
    const Tensor u = executor.empty<int>({37, 303, 501});
    kernel_of(executor,
              "KILN_KERNEL void k(Index<3> p, View<int, 3> u) { u[p] = p[0] * p[1] + p[2]; }")
        .launch(Range(u.shape()), u);
    const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<3> p, View<int, 3> v, View<const int, 3> u, Sum<int64_t> items) {
  v[p] += u(p[0] - 1, p[1], p[2]) + u[p] + u(p[0] + 1, p[1], p[2]);
  items += 1;
})");
    const Tensor v = executor.zeros<int>(u.shape());
    const Tensor items = executor.zeros<std::int64_t>({});
    kernel.launch(Range({1, 0, 0}, {36, 303, 501}), v, u, items);
    EXPECT_EQ(items.item<std::int64_t>(), 35 * 303 * 501);
    EXPECT_EQ(count_wrong(executor, v, "p[0] % 36 == 0 ? 0 : 3 * (p[0] * p[1] + p[2])"), 0);
    EXPECT_THAT(notes_of(kernel), HasSubstr(kTiles));
  }
}

TEST(Tiles, AreForStencilsHoweverTheyAreIndexed) {
  const Executor executor = cpu_with(1);
  const std::pair<std::string, bool> cases[] = {{"u(max(i - 1, 0), j) + u(i, j)", true},
                                                {"u((i + n - 1) % n, j) + u(i, j)", true},
                                                {"flat[i * n + j] + flat[(i + 1) * n + j]", true},
                                                {"u(i, j) + u(i, j + 1)", false},
                                                {"u(i, j) + flat[j]", false}};
  for (const auto& [sum, tiled] : cases) {
    const Kernel kernel = kernel_of(executor,
                                    "KILN_KERNEL void k(Index<2> p, View<int, 2> v, View<const "
                                    "int, 2> u, View<const int> flat, "
                                    "int n) { const int i = p[0], j = p[1]; v[p] = " +
                                        sum + "; }");
    const Tensor u = executor.zeros<int>({8, 8});
    kernel.launch({4, 4}, executor.zeros<int>({8, 8}), u, u.reshape({64}), 8);
    EXPECT_EQ(notes_of(kernel).find(kTiles) != std::string::npos, tiled) << sum;
  }
}

}  // namespace
}  // namespace kiln::test
