#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

class Reductions : public Conformance {
 protected:
  Reductions() : Conformance("reductions") {}

  /// The sum, least and greatest of `x`, each combined into its place in `start`.
  template <class T>
  static std::vector<T> reduce(const Executor& on, const std::vector<T>& x,
                               const std::vector<T>& start) {
    const Tensor out = on.upload(start);
    load_kernels(on, "reductions")
        .kernel(instance<T>("reduce"))
        .launch({x.size()}, on.upload(x), out.select(0, 0), out.select(0, 1), out.select(0, 2));
    return out.to_vector<T>();
  }

  // A wrong identity shows where all values have one sign.
  template <class T>
  void check_type() {
    SCOPED_TRACE(instance<T>("reduce"));
    const std::vector<T> start{7, std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest()};
    std::mt19937 engine(4);
    for (const int sign : {1, -1}) {
      for (const int n : {0, 1, 67, items()}) {
        const auto x = tabulate(n, [&](int) {
          return static_cast<T>(sign * static_cast<std::int64_t>(3 + engine() % 100));
        });
        std::vector<T> expected = start;
        for (const T value : x)
          expected = {static_cast<T>(expected[0] + value), std::min(expected[1], value),
                      std::max(expected[2], value)};
        EXPECT_EQ(reduce(exec, x, start), expected) << n << " items of sign " << sign;
      }
    }
  }
};

TEST_F(Reductions, MatchASerialLoopForOneSignedAndEmptyInputs) {
  check_type<std::int8_t>();
  check_type<std::uint16_t>();
  check_type<std::int32_t>();
  check_type<std::uint32_t>();
  check_type<std::int64_t>();
  check_type<std::uint64_t>();
  check_type<float>();
  check_type<double>();
}

TEST_F(Reductions, CombineIntoWhatIsThere) {
  EXPECT_EQ(reduce<int>(exec, {1, 2, 3}, {100, -9, 9}), (std::vector{106, -9, 9}));
  const Tensor total = scalar(1);
  kernel("add_once").launch({}, total, 2);
  kernel("add_once").launch({}, total, 4);
  EXPECT_EQ(total.item<int>(), 7);
}

TEST_F(Reductions, CountEveryRowOfANarrowRange) {
  for (const bool repeatable : {false, true}) {
    ExecutorOptions config;
    config.repeatable = repeatable;
    const Executor executor("auto", config);
    const Kernel count = load_kernels(executor, "reductions").kernel("count_rows");
    for (const Shape& range : {Shape(9, 1), Shape(9, 4), Shape(1001, 3), Shape(33, 7)}) {
      const Tensor total = executor.zeros<int>({});
      const Tensor last_row = executor.zeros<int>({});
      count.launch(range, total, last_row);
      EXPECT_EQ(total.item<int>(), range.count()) << range.to_string();
      EXPECT_EQ(last_row.item<int>(), range[0] - 1) << range.to_string();
    }
  }
}

TEST_F(Reductions, ExtremesIgnoreNanAndOrderZeros) {
  const float zeros[] = {NAN, 0.0F, -0.0F};
  const std::vector<float> result =
      reduce(exec, tabulate(items(), [&](int i) { return zeros[i % 3]; }), {0, NAN, NAN});
  EXPECT_TRUE(std::isnan(result[0]));
  EXPECT_TRUE(result[1] == 0 && std::signbit(result[1]));
  EXPECT_TRUE(result[2] == 0 && !std::signbit(result[2]));
}

TEST_F(Reductions, ExtremesKeepInfinities) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(reduce<double>(exec, {kInfinity}, {0, kInfinity, 0}), std::vector(3, kInfinity));
  EXPECT_EQ(reduce<double>(exec, {-kInfinity}, {0, 0, -kInfinity}), std::vector(3, -kInfinity));
}

TEST_F(Reductions, TakeVecsAndMatsFromDivergentItems) {
  const int rows = items(500);
  const Tensor first = exec.zeros<Vec<double, 3>>({});
  const Tensor second = exec.zeros<Mat<std::int64_t, 2>>({});
  const Tensor corner = scalar(Vec<int, 3>::filled(-1000));
  kernel("moments").launch(Range({1, 2, 3}, {5, rows, 40}), first, second, corner);
  std::vector<double> expected_first(3);
  std::vector<std::int64_t> expected_second(4);
  for (int a = 2; a < 5; ++a) {
    for (int b = 2; b < rows; ++b) {
      for (int c = 3; c < 40; ++c) {
        const int p[] = {a, b, c};
        for (int k = 0; k < 3; ++k) expected_first[k] += p[k] * (c % 3);
        for (int k = 0; k < 4; ++k) expected_second[k] += p[k / 2] * p[1 + k % 2];
      }
    }
  }
  EXPECT_EQ(first.to_vector<double>(), expected_first);
  EXPECT_EQ(second.to_vector<std::int64_t>(), expected_second);
  EXPECT_EQ(corner.to_vector<int>(), (std::vector{-3, -3, -4}));
}

TEST_F(Reductions, SixteenMillionItemsAddToOneCell) {
  const int n = items(16'000'000);
  const Tensor total = scalar(0.0F);
  kernel("count").launch({n}, total);
  EXPECT_EQ(total.item<float>(), static_cast<float>(n));
}

TEST_F(Reductions, RepeatableSumsHaveTheSameBitsWhateverTheThreadCount) {
  std::mt19937 engine(5);
  std::lognormal_distribution<float> spread(0, 2);
  const auto x = tabulate(items(500'000), [&](int) { return spread(engine); });
  std::vector<float> totals;
  for (const int threads : {1, 2, 3, 8, 8}) {
    ExecutorOptions config;
    config.threads = threads;
    config.repeatable = true;
    totals.push_back(reduce(Executor(exec.info().id, config), x, {0, 0, 0})[0]);
  }
  EXPECT_EQ(totals, std::vector(totals.size(), totals[0]));
  EXPECT_NEAR(totals[0] / std::accumulate(x.begin(), x.end(), 0.0), 1, 1e-4);
}

}  // namespace
}  // namespace kiln::test
