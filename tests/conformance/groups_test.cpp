#include <cmath>
#include <limits>
#include <numeric>

#include "tests/conformance/failure.hpp"
#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

class Groups : public Conformance {
 protected:
  Groups() : Conformance("groups") {}

  /// Whole groups of that size.
  static int whole(int group) { return ((items(20'000) / group) + 1) * group; }

  KernelError next_failure() const {
    return failure_of([&] { exec.wait(); });
  }

  template <class T>
  void check_combining(const std::string& type, int group) {
    const int n = 3 * group;
    const auto in = tabulate(n, [](int i) { return static_cast<T>((i * 37 % 101) - 50); });
    const Tensor out = exec.zeros<Vec<T, 5>>({n});
    kernel("combine<" + type + ", " + std::to_string(group) + ">")
        .launch({n}, out, exec.upload(in));
    EXPECT_EQ((out.to_vector<Vec<T, 5>>()),
              tabulate(n,
                       [&](int i) {
                         const auto first = in.begin() + (i / group * group);
                         const T before = std::accumulate(first, in.begin() + i, T{0});
                         return Vec<T, 5>(before, before + in[i],
                                          std::accumulate(first, first + group, T{0}),
                                          *std::min_element(first, first + group),
                                          *std::max_element(first, first + group));
                       }))
        << type;
  }

  template <class T>
  void check_atomics() {
    const int n = items(20'000);
    const auto bins = tabulate(n, [](int i) { return i % 7 % 4; });
    std::vector<T> expected_totals(4);
    std::vector<T> expected_most(4);
    for (int i = 0; i < n; ++i) {
      ++expected_totals[bins[i]];
      expected_most[bins[i]] = static_cast<T>(i);
    }
    const Tensor totals = exec.zeros<T>({4});
    const Tensor most = exec.zeros<T>({4});
    kernel(instance<T>("tally")).launch({n}, totals, most, exec.upload(bins));
    EXPECT_EQ(totals.to_vector<T>(), expected_totals);
    EXPECT_EQ(most.to_vector<T>(), expected_most);
  }
};

TEST_F(Groups, ABarrierLetsItemsSwapThroughATile) {
  const int n = whole(256);
  for (const Build build : {Build::standard, Build::unchecked}) {
    const Tensor x = exec.upload(tabulate(n, [](int i) { return static_cast<float>(i); }));
    load_kernels(exec, "groups", build).kernel("mirror").launch({n}, x);
    EXPECT_EQ(x.to_vector<float>(), tabulate(n, [](int i) { return static_cast<float>(i ^ 255); }));
  }
  EXPECT_EQ(kernel("mirror").signature().to_string(), "mirror(Group<256>, View<float32> x)");
}

TEST_F(Groups, ARangeIsRoundedUpFromItsBeginning) {
  using Place = Vec<std::int64_t, 7>;
  for (const std::int64_t first : {std::int64_t{3}, -(std::int64_t{1} << 40U)}) {
    const Tensor out = exec.zeros<Place>({3, 7, 11});
    const Tensor count = scalar(0);
    kernel("locate").launch(Range({first, 0, 1}, {first + 3, 7, 12}), out,
                            Vec<std::int64_t, 3>(first, 0, 1), count);
    EXPECT_EQ(count.item<int>(), 4 * 9 * 15);
    EXPECT_EQ(out.to_vector<Place>(), tabulate(out.size() / 7, [](int n) {
                const int i = n / 77;
                const int j = n / 11 % 7;
                const int k = n % 11;
                return Place(i / 2, j / 3, k / 5, i % 2, j % 3, k % 5,
                             (i % 2 * 15) + (j % 3 * 5) + (k % 5));
              }));
  }
}

TEST_F(Groups, ATiledProductHasBarriersInALoop) {
  const int rows = 19;
  const int inner = 27;
  const int columns = 13;
  const auto a = tabulate(std::int64_t{rows} * inner, [](int i) { return (i % 11) - 5; });
  const auto b = tabulate(std::int64_t{inner} * columns, [](int i) { return (i % 7) - 2; });
  const Tensor c = exec.zeros<int>({rows, columns});
  kernel("multiply")
      .launch({rows, columns}, c, exec.upload(a, {rows, inner}), exec.upload(b, {inner, columns}));
  EXPECT_EQ(c.to_vector<int>(), tabulate(c.size(), [&](int i) {
              int sum = 0;
              for (int k = 0; k < inner; ++k) {
                sum += a[(i / columns * inner) + k] * b[(k * columns) + (i % columns)];
              }
              return sum;
            }));
}

TEST_F(Groups, LocalsAndPointersOutliveBarriersThatDataDecides) {
  const std::vector turns{0, 1, 3, 8, 2};
  const Tensor x = exec.upload(iota(120));
  kernel("rotate").launch({120}, x, exec.upload(turns));
  EXPECT_EQ(x.to_vector<int>(), tabulate(120, [&](int i) {
              const auto after = [&](int steps) { return (i / 24 * 24) + ((i + steps) % 24); };
              int seen = 0;
              for (int step = 1; step <= 2 * turns[i / 24]; ++step) {
                seen += after(step) % 5 == i % 24 % 5 ? 1 : 0;
              }
              return (after(2 * turns[i / 24]) * 1000) + (seen * 10) + (i % 2);
            }));
}

TEST_F(Groups, ABarrierOrdersTensorsAndSingleBytes) {
  const int n = whole(64);
  const Tensor x = exec.upload(iota(n));
  kernel("exchange").launch({n}, x, exec.zeros<int>({n}));
  EXPECT_EQ(x.to_vector<int>(),
            tabulate(n, [](int i) { return ((i ^ 33) * 256) + ((i ^ 1) % 256); }));
}

TEST_F(Groups, SumsExtremesAndScansHaveAnySize) {
  check_combining<int>("int", 128);
  check_combining<float>("float", 37);
  check_combining<std::uint64_t>("uint64_t", 1);
  check_combining<double>("double", 64);
}

TEST_F(Groups, ExtremesIgnoreNan) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const Tensor out = exec.zeros<Vec<float, 5>>({37});
  const auto in = tabulate(37, [&](int i) { return i % 3 == 0 ? kNan : static_cast<float>(i); });
  kernel("combine<float, 37>").launch({37}, out, exec.upload(in));
  const std::vector<float> first = out.select(0, 0).to_vector<float>();
  EXPECT_FALSE(std::signbit(first[0]));
  EXPECT_TRUE(std::isnan(first[2]));
  EXPECT_EQ(first[3], 1);
  EXPECT_EQ(first[4], 35);
}

TEST_F(Groups, AGroupsMaximumCanEndALoop) {
  using Pair = Vec<int, 2>;
  const Tensor out = exec.zeros<Pair>({8, 16});
  const Tensor longest = scalar(0);
  kernel("collatz").launch({8, 16}, out, longest);
  int most = 0;
  const auto expected = tabulate(128, [&](int i) {
    int rounds = 0;
    int odd = 0;
    for (int item = 0; item < 32; ++item) {
      int own = 0;
      for (int x = (((i / 64 * 4) + (item / 8)) * 100) + (i % 16 / 8 * 8) + (item % 8) + 1; x > 1;
           ++own) {
        while (x % 2 == 0) x /= 2;
        odd += x > 1 ? 1 : 0;
        x = x > 1 ? (3 * x) + 1 : x;
      }
      rounds = std::max(rounds, own);
    }
    most = std::max(most, rounds);
    return Pair(odd, 32 + (rounds * 1000));
  });
  EXPECT_EQ(out.to_vector<Pair>(), expected);
  EXPECT_EQ(longest.item<int>(), most);
}

TEST_F(Groups, SharedMemoryHasAtomics) {
  check_atomics<int>();
  check_atomics<float>();
}

TEST_F(Groups, SharedMemoryHasWideAtomics) { check_atomics<std::int64_t>(); }

TEST_F(Groups, AFailingItemEndsItsGroupAndHangsNothing) {
  const Tensor x = exec.zeros<int>({192});
  for (const auto& [item, round] : {std::pair(0, 0), std::pair(100, 2), std::pair(191, 3)}) {
    x.fill(0);
    kernel("stumble").launch({192}, x, item, round);
    kernel("stumble").launch({192}, x, -1, 0);
    const KernelError error = next_failure();
    EXPECT_EQ(error.line(), line_of("groups", "stumble"));
    EXPECT_EQ(error.item(), Shape{item});
    EXPECT_EQ(error.reason(), "index 64 is outside axis 0 of a Shared array (64)");
    EXPECT_EQ(x.select(0, item ^ 1).item<int>(), round == 0 ? 0 : 63 + round);
  }
  kernel("stumble").launch({192}, x, -1, 0);
  EXPECT_EQ(x.to_vector<int>(), std::vector(192, 67));
}

TEST_F(Groups, ItemsThatRoundTheRangeUpAreCheckedToo) {
  kernel("mirror").launch({511}, exec.zeros<float>({511}));
  const KernelError error = next_failure();
  EXPECT_EQ(error.line(), line_of("groups", "mirror"));
  EXPECT_EQ(error.item(), Shape{511});
}

TEST_F(Groups, ABarrierThatPartOfAGroupReachesFails) {
  const Tensor x = exec.zeros<int>({128});
  kernel("desert").launch({128}, x);
  EXPECT_EQ(x.to_vector<int>(), std::vector(128, 1));
  kernel("desert").launch({127}, x);
  const KernelError error = next_failure();
  EXPECT_EQ(error.line(), line_of("groups", "desert"));
  EXPECT_EQ(error.item(), Shape{127});
  EXPECT_EQ(error.reason(), "only part of the group reached this barrier");
}

TEST_F(Groups, ACountOnTheDeviceSizesALaunch) {
  const int most = items(300'000);
  const Tensor count = scalar(std::uint32_t{0});
  const Tensor x = exec.zeros<int>({most});
  const Tensor visits = scalar(0);
  const Recording both = exec.record([&] {
    x.fill(0);
    visits.fill(0);
    kernel("mark").launch(CountedRange(count), x, visits);
    kernel("mark_in_groups").launch(CountedRange(count), x);
  });
  for (const int n : {0, 1, 32, 77, most}) {
    count.fill(n);
    both.replay();
    EXPECT_EQ(visits.item<int>(), n);
    EXPECT_EQ(x.to_vector<int>(), tabulate(most, [&](int i) {
                return i < n ? 1 + std::min(32, n - (i / 32 * 32)) : 0;
              }));
  }
}

TEST_F(Groups, SumsAndScansOfBoolsCount) {
  using Row = Vec<int, 4>;
  const Tensor out = exec.zeros<Row>({67});
  std::vector<std::string> prints;
  const Logger earlier = set_logger([&](LogLevel level, std::string_view text) {
    if (level == LogLevel::print) prints.emplace_back(text);
  });
  kernel("count_odd").launch(Range(Shape{3}, Shape{67}), out);
  const std::vector<Row> rows = out.slice(0, 3, 67).to_vector<Row>();
  set_logger(earlier);
  EXPECT_TRUE(rows == tabulate(64, [](int i) {
                return Row(i % 32 / 2, (i % 32 + 1) / 2, 16, 3 + (i / 32 * 32));
              }));
  EXPECT_EQ(prints, std::vector<std::string>{"16"});
}

TEST_F(Groups, ItemsThatLeaveALoopApartFail) {
  const Tensor x = exec.zeros<int>({64});
  kernel("quarrel").launch({64}, x, 3, 3);
  EXPECT_EQ(x.to_vector<int>(), std::vector(64, 1));
  kernel("quarrel").launch({64}, x, 3, 2);
  EXPECT_EQ(next_failure().reason(), "only part of the group reached this barrier");
}

TEST_F(Groups, ARaceNeverPartsAGroupUnnoticed) {
  const Tensor x = exec.zeros<int>({64});
  kernel("race").launch({64}, x);
  try {
    const std::vector<int> rounds = x.to_vector<int>();
    EXPECT_EQ(rounds, std::vector(64, std::max(rounds[0], 1)));
  } catch (const KernelError& error) {
    EXPECT_EQ(error.reason(), "only part of the group reached this barrier");
  }
}

}  // namespace
}  // namespace kiln::test
