// Failures, prints, atomics and reductions happen once for each item that reaches them.
#include <algorithm>
#include <numeric>

#include "tests/lanes/support.hpp"

namespace kiln::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Effects : public testing::Test {
 protected:
  static constexpr int kLanes = 8;

  Kernel compile(const std::string& source) const {
    return kernel_of(executor, source, {.lanes = kLanes});
  }

  Tensor counting(int size) const {
    std::vector<int> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    return executor.upload(numbers);
  }

  std::string failure() const {
    try {
      executor.wait();
    } catch (const KernelError& error) {
      return error.what();
    }
    return "no failure";
  }

  Executor executor = one_thread();
};

TEST_F(Effects, AFailureNamesItsItemAndValues) {
  const Kernel kernel =
      compile(R"(KILN_KERNEL void k(Index<2> p, View<int> seen, View<const int> x, int bad) {
    for (int pass = 0; pass < x[p[1]] % 5; ++pass) {
      if (x[p[1]] == bad) seen[0] = pass;
      KILN_ASSERT(x[p[1]] != bad || pass < 2, "{} in pass {} before {}", bad, pass, x[p[1] + 1]);
    }
  })");
  for (const int bad : {3, 8, 14, 18}) {
    const Tensor seen = executor.zeros<int>({1});
    kernel.launch(Range({4, 0}, {5, 19}), seen, counting(20), bad);
    EXPECT_EQ(failure(), "source.cpp:4: in k at [4, " + std::to_string(bad) + "]: " +
                             std::to_string(bad) + " in pass 2 before " + std::to_string(bad + 1));
    EXPECT_THAT(seen.to_vector<int>(), ElementsAre(2));
  }
  kernel.launch({1, 19}, executor.zeros<int>({1}), counting(20), 7);
  EXPECT_EQ(failure(), "no failure");
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, AStoreThatAFailureKeepsFromBeingOverwrittenStays) {
  const Kernel kernel = compile(R"(KILN_KERNEL void k(Index<1> i, View<int> y, View<const int> x) {
    y[i] = 111;
    KILN_ASSERT(x[i] != 5);
    y[i] = 222;
  })");
  const Tensor y = executor.zeros<int>({64});
  kernel.launch({64}, y, counting(64));
  EXPECT_NE(failure(), "no failure");
  EXPECT_EQ(y.to_vector<int>()[5], 111);
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, ACheckOfTheWholeRowStillFindsTheItem) {
  const Kernel kernel = compile(
      "KILN_KERNEL void k(Index<1> i, View<int> y, View<const int> x, int shift) {"
      "  y[i] = x[int(i) + shift]; }");
  const Tensor y = executor.zeros<int>({64});
  kernel.launch({64}, y, counting(65), 1);
  EXPECT_EQ(y.to_vector<int>().back(), 64);
  EXPECT_THAT(kernel.entries().back().notes, testing::Contains("checks made once a row: 2"));
  kernel.launch({64}, y, counting(65), 2);
  EXPECT_THAT(failure(), testing::HasSubstr("at [63]: index 65 is outside axis 0 of 'x' (65)"));
  kernel.launch({64}, y, counting(65), -1);
  EXPECT_THAT(failure(), testing::HasSubstr("at [0]: index -1 is outside"));
}

TEST_F(Effects, AnIndexThatWrapsWithinAPackIsCaught) {
  const Kernel kernel = compile(
      "KILN_KERNEL void k(Index<1> i, View<const int> x, Sum<int> total) {"
      "  if (i % 7 != 0) total += x[short(i) - 32700]; }");
  kernel.launch(Range({32700}, {32780}), counting(100), executor.zeros<int>({}));
  EXPECT_THAT(failure(), testing::HasSubstr("at [32768]: index -65468 is outside"));
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, AScatteredIndexIsCheckedBeforeAnyStore) {
  const Kernel kernel =
      compile("KILN_KERNEL void k(Index<1> i, View<int> y, View<const int> at) { y[at[i]] = 1; }");
  const Tensor whole = executor.zeros<int>({24});
  for (const int bad : {-1, 8}) {
    kernel.launch({8}, whole.slice(0, 8, 16),
                  executor.upload(std::vector{0, 1, 2, 3, 4, bad, 6, 7}));
    EXPECT_THAT(failure(), testing::HasSubstr("at [5]: index " + std::to_string(bad)));
  }
  EXPECT_THAT(whole.slice(0, 0, 8).to_vector<int>(), Each(0));
  EXPECT_THAT(whole.slice(0, 16, 24).to_vector<int>(), Each(0));
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, EachActiveItemPrintsOnceAndInItsOrder) {
  const Kernel kernel = compile(R"(KILN_KERNEL void k(Index<1> i) {
    if (i % 5 != 1) return;
    KILN_PRINT("same");
    for (int pass = 0; pass < i / 5; ++pass) KILN_PRINT("{}.{}", i, pass);
  })");
  std::vector<std::string> lines;
  const Logger previous = set_logger([&](LogLevel level, std::string_view text) {
    if (level == LogLevel::print) lines.emplace_back(text);
  });
  kernel.launch({13});
  executor.wait();
  set_logger(previous);
  EXPECT_EQ(std::erase(lines, "same"), 3);
  EXPECT_THAT(lines, ElementsAre("6.0", "11.0", "11.1"));
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, AtomicsOfCollidingLanesAllCount) {
  const Kernel kernel = compile(R"(
  KILN_KERNEL void k(Index<1> i, View<Vec<float, 3>> bins, View<int, 0> odd, View<const int> x) {
    atomic_add(bins[x[i] % 2], Vec<float, 3>(1, 2, float(x[i])));
    if (x[i] % 2 == 1) atomic_add(odd, 1);
  })");
  const Tensor bins = executor.zeros<float>({2, 3});
  const Tensor odd = executor.zeros<int>({});
  kernel.launch({101}, bins, odd, counting(101));
  EXPECT_THAT(bins.to_vector<float>(), ElementsAre(51, 102, 2550, 50, 100, 2500));
  EXPECT_EQ(odd.item<int>(), 50);
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, EachItemGetsATicketOfItsOwn) {
  const Kernel kernel =
      compile(R"(KILN_KERNEL void k(Index<1> i, View<int> ticket, View<int, 0> next) {
    if (i % 2 == 0) {
      ticket[i] = atomic_add(next, 1);
      return;
    }
    int seen = atomic_load(next);
    for (int old; (old = atomic_compare_and_swap(next, seen, seen + 1)) != seen;) seen = old;
    ticket[i] = seen;
  })");
  const Tensor tickets = executor.zeros<int>({45});
  kernel.launch({45}, tickets, executor.zeros<int>({}));
  EXPECT_THAT(tickets.to_vector<int>(),
              testing::UnorderedElementsAreArray(counting(45).to_vector<int>()));
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

TEST_F(Effects, ReductionsTakeOnlyActiveItemsOfEveryRow) {
  const Kernel kernel = compile(R"(
  KILN_KERNEL void k(Index<2> p, Sum<Vec<int, 3>> by_rest, Min<double> least, Max<short> most) {
    Vec<int, 3> one{};
    one[p[1] % 3] = 1;
    for (int pass = 0; pass <= p[1] % 2; ++pass) by_rest += one;
    if (p[1] > 4) least.combine(double(p[1] + p[0]));
    if (p[1] < 11) most.combine(short(p[1] - 50 - p[0]));
  })");
  const Tensor by_rest = executor.upload(std::vector{100, 0, 0});
  const Tensor least = executor.upload(std::vector{1e9}, {});
  const Tensor most = executor.upload(std::vector<short>{-99}, {});
  kernel.launch({3, 19}, by_rest, least, most);
  EXPECT_THAT(by_rest.to_vector<int>(), ElementsAre(130, 27, 27));
  EXPECT_EQ(least.item<double>(), 5);
  EXPECT_EQ(most.item<short>(), -40);
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

// A row's last pack may overlap the one before only if running an item twice changes nothing.
TEST_F(Effects, NoItemThatReadsItsOutputRunsTwice) {
  const Kernel kernel = compile(
      "KILN_KERNEL void k(Index<1> i, View<int> y, View<const int> x) { y[i] = x[i] + 1; }");
  const Tensor y = executor.zeros<int>({13});
  kernel.launch({13}, y, y);
  EXPECT_THAT(y.to_vector<int>(), Each(1));
  EXPECT_EQ(lanes_of(kernel), kLanes);
}

}  // namespace
}  // namespace kiln::test
