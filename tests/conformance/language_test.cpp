#include <algorithm>
#include <functional>
#include <random>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"

namespace kiln::test {
namespace {

class Language : public Conformance {
 protected:
  Language() : Conformance("language") {}
};

TEST_F(Language, ConstGivesTheRightAnswerPastTheCapOnVariants) {
  constexpr int kWidth = 101;
  const Tensor in = exec.upload(
      tabulate(2 * kWidth, [](int i) { return static_cast<float>(3 * i * i); }), {2, kWidth});
  for (int round = 0; round < 2; ++round) {
    for (int r = 0; r < exec.options().max_variants + 3; ++r) {
      const Tensor out = exec.zeros<float>({2, kWidth});
      kernel("smooth").launch(Range({0, r}, {2, kWidth - r}), out, in, r);
      const auto mean = [&](int i) {
        const bool inside = i % kWidth >= r && i % kWidth < kWidth - r;
        return inside ? static_cast<float>(3 * i * i + r * (r + 1)) : 0;
      };
      ASSERT_EQ(out.to_vector<float>(), tabulate(2 * kWidth, mean)) << "r = " << r;
    }
  }
}

TEST_F(Language, ConstHoldsEnumsBoolsAndFloats) {
  EXPECT_EQ(kernel("weigh").call<double>(sample::Material::sand, true, 0.25, -1), -1.5);
  EXPECT_EQ(kernel("weigh").call<double>(sample::Material::snow, false, 0.5, 3), 3.5);
}

TEST_F(Language, ValuesOfMixedSizesArrive) {
  EXPECT_EQ(kernel("mix").call<double>(-2, 0.5, true, 60'000, 0.25F, std::int64_t{1} << 40U,
                                       Vec<float, 3>{0, 0, 8}, Mat<double, 2>{0, 0, 16, 0}),
            0x1p40 + 60'023.75);
}

TEST_F(Language, KernelsReturnValues) {
  EXPECT_TRUE(kernel("is_negative").call<bool>(-1.0F));
  EXPECT_FALSE(kernel("is_negative").call<bool>(1.0F));
  EXPECT_EQ(kernel("negated").call<std::int8_t>(100), -100);
  EXPECT_EQ(kernel("complement").call<std::uint64_t>(1), 0xFFFFFFFFFFFFFFFE);
  EXPECT_EQ((kernel("doubled").call<Vec<float, 3>>(Vec<float, 3>{1, 2, 3})),
            (Vec<float, 3>{2, 4, 6}));
  const auto summary =
      kernel("summarise").call<sample::Summary>(exec.upload(std::vector{4, -20, 7}));
  EXPECT_EQ(summary.sign, -1);
  EXPECT_EQ(summary.total, -9);
  EXPECT_EQ(summary.ends, (Vec{4, 7}));
}

TEST_F(Language, PacksNestAndHoldEveryKindOfParameter) {
  using V2 = Vec<float, 2>;
  const int n = items(5000);
  const Tensor x = exec.zeros<V2>({n});
  const Tensor v = exec.upload(tabulate(n, [](int i) { return V2{i, -2}; }));
  const Tensor moved = scalar(0);
  kernel("drift").launch({n}, pack(3, pack(x, v, 0.5F), moved));
  EXPECT_EQ(x.to_vector<V2>(), tabulate(n, [](int i) { return V2{1.5 * i, -3}; }));
  EXPECT_EQ(moved.item<int>(), n);
}

TEST_F(Language, APackHoldsFiftyViews) {
  const int n = items(500);
  const auto inputs =
      tabulate(50, [&](int k) { return exec.upload(tabulate(n, [&](int i) { return i + k; })); });
  const std::vector<Argument> views(inputs.begin(), inputs.end());
  const Argument array = Argument::from_members(views);
  const Tensor out = exec.zeros<int>({n});
  kernel("weigh_fifty").launch({n}, out, Argument::from_members({&array, 1}));
  EXPECT_EQ(out.to_vector<int>(), tabulate(n, [](int i) { return 1275 * i + 41'650; }));
}

TEST_F(Language, TemplatesAndLambdas) {
  const Tensor integers = exec.upload(std::vector<std::int64_t>{1, 9997});
  kernel("physics::raise<int64_t, 3>").launch({2}, integers, 1);
  EXPECT_EQ(integers.to_vector<std::int64_t>(), (std::vector<std::int64_t>{64, 1'000'000'000'000}));
  const Tensor floats = exec.upload(std::vector<float>{0, 1});
  kernel("physics::raise<float,2>").launch({2}, floats, 0.5F);
  EXPECT_EQ(floats.to_vector<float>(), (std::vector<float>{2.25F, 6.25F}));
}

TEST_F(Language, StandardAlgorithmsWorkOnALocalArray) {
  const int n = items(2000);
  std::mt19937 engine(3);
  std::vector<int> values = tabulate(n * 11, [&](int) { return static_cast<int>(engine() % 20); });
  const Tensor rows = exec.upload(values, {n, 11});
  const Tensor ranks = exec.empty<int>({n});
  kernel("sort_rows").launch({n}, rows, ranks);
  std::vector<int> expected_ranks;
  for (auto row = values.begin(); row != values.end(); row += 11) {
    expected_ranks.push_back(
        static_cast<int>(std::count_if(row, row + 11, [&](int x) { return x < *row; })));
    std::sort(row, row + 11, std::greater());
  }
  EXPECT_EQ(rows.to_vector<int>(), values);
  EXPECT_EQ(ranks.to_vector<int>(), expected_ranks);
}

TEST_F(Language, EachItemHasItsOwnLocalsAndSharesConstantTables) {
  const int n = items(20'000);
  const Tensor out = exec.empty<int>({n});
  kernel("tally_digits").launch({n}, out);
  const auto expected = [](int i) {
    const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    int best_count = 0;
    int best_prime = 0;
    for (int digit = 0; digit < 8; ++digit) {
      int count = 0;
      for (int rest = i; rest > 0; rest /= 8) count += rest % 8 == digit ? 1 : 0;
      if (count > best_count) best_prime = primes[digit];
      best_count = std::max(best_count, count);
    }
    return best_count * best_prime;
  };
  EXPECT_EQ(out.to_vector<int>(), tabulate(n, expected));
}

TEST_F(Language, ItemsDivergeInLoopsSwitchesAndReturns) {
  const int n = items(10'000);
  const Tensor steps = exec.zeros<int>({n});
  kernel("collatz").launch({n}, steps);
  const auto expected = [](std::int64_t x) {
    int count = 0;
    if (x % 5 == 0) return count;
    for (; x != 1; ++count) x = x % 2 == 1 ? 3 * x + 1 : x / (x % 4 == 0 ? 4 : 2);
    return count;
  };
  EXPECT_EQ(steps.to_vector<int>(), tabulate(n, expected));
}

}  // namespace
}  // namespace kiln::test
