// Scan, sort and compaction against the standard library.
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Tells -0 from +0, and one NaN from another.
template <class T>
std::vector<Bits<T>> bits_of(const std::vector<T>& values) {
  return tabulate(std::ssize(values), [&](int i) { return std::bit_cast<Bits<T>>(values[i]); });
}

class Algorithms : public Conformance {
 protected:
  Algorithms() : Conformance("queue") {}

  /// The last has several parts on every device.
  static std::vector<int> sizes(int full) { return {0, 1, 2, 131, std::max(items(full), 1500)}; }

  template <class T>
  void check_scans() {
    for (const int n : sizes(std::is_same_v<T, int> ? 3'000'000 : 200'000)) {
      const auto in = tabulate(n, [&](int) { return static_cast<T>(random() % 5) - 2; });
      std::vector<T> expected(n);
      const Tensor values = exec.upload(in);
      const Tensor out = exec.empty<T>({n});
      exclusive_scan(out, values);
      std::exclusive_scan(in.begin(), in.end(), expected.begin(), T{0});
      EXPECT_EQ(bits_of(out.to_vector<T>()), bits_of(expected)) << n;
      inclusive_scan(values, values);
      std::inclusive_scan(in.begin(), in.end(), expected.begin());
      EXPECT_EQ(bits_of(values.to_vector<T>()), bits_of(expected)) << n;
    }
  }

  template <class T>
  static std::vector<int> stable_order(const std::vector<T>& keys) {
    std::vector<int> order = iota(std::ssize(keys));
    std::ranges::stable_sort(order, [&](int a, int b) {
      return keys[a] < keys[b] || (!std::isnan(keys[a]) && std::isnan(keys[b]));
    });
    return order;
  }

  template <class T>
  void check_sort(const std::vector<T>& unsorted) {
    const std::int64_t n = std::ssize(unsorted);
    const std::vector<int> order = stable_order(unsorted);
    const Tensor keys = exec.upload(unsorted);
    const Tensor values = exec.upload(iota(n));
    sort(keys, values);
    EXPECT_EQ(values.to_vector<int>(), order) << n;
    EXPECT_EQ(bits_of(keys.to_vector<T>()),
              bits_of(tabulate(n, [&](int i) { return unsorted[order[i]]; })));
  }

  /// Any bits, with many repeats, and the numbers at the ends.
  template <class T>
  std::vector<T> random_keys(int n) {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> special{0,
                                 static_cast<T>(-T{0}),
                                 Limits::lowest(),
                                 Limits::max(),
                                 Limits::infinity(),
                                 static_cast<T>(-Limits::infinity()),
                                 Limits::quiet_NaN(),
                                 static_cast<T>(-Limits::quiet_NaN()),
                                 Limits::denorm_min(),
                                 static_cast<T>(-1)};
    return tabulate(n, [&](int) {
      return random() % 3 == 0 ? special[random() % special.size()]
                               : std::bit_cast<T>(static_cast<Bits<T>>(random()));
    });
  }

  std::mt19937_64 random{12};
};

TEST_F(Algorithms, ScansOfIntegers) {
  check_scans<int>();
  check_scans<std::uint64_t>();
}

TEST_F(Algorithms, ScansOfFloats) {
  check_scans<float>();
  check_scans<double>();
}

TEST_F(Algorithms, AScanKeepsNegativeZeroAndSpreadsNan) {
  std::vector in(2000, -0.0F);
  in[1990] = std::numeric_limits<float>::quiet_NaN();
  const Tensor out = exec.empty<float>({2000});
  for (const bool inclusive : {true, false}) {
    (inclusive ? inclusive_scan : exclusive_scan)(out, exec.upload(in));
    const std::vector<float> sums = out.to_vector<float>();
    const auto nans = sums.begin() + (inclusive ? 1990 : 1991);
    EXPECT_EQ(bits_of(std::vector(sums.begin(), nans)),
              bits_of(std::vector(nans - sums.begin(), inclusive ? -0.0F : 0.0F)));
    EXPECT_TRUE(std::all_of(nans, sums.end(), [](float sum) { return std::isnan(sum); }));
  }
}

TEST_F(Algorithms, AScanTakesStridesAndOverlap) {
  const Tensor x = exec.upload(std::vector(20, 1));
  inclusive_scan(x.slice(0, 1, 20), x.slice(0, 0, 19));
  exclusive_scan(x.slice(0, 19, 9, -1), x.slice(0, 0, 20, 2));
  EXPECT_EQ(x.to_vector<int>(),
            (std::vector{1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 73, 57, 43, 31, 21, 13, 7, 3, 1, 0}));
}

TEST_F(Algorithms, SortsOfEverySize) {
  for (const int n : sizes(300'000)) check_sort(random_keys<int>(n));
}

TEST_F(Algorithms, SortsOfEveryKindOfKey) {
  const int n = items(20'000);
  check_sort(random_keys<std::uint32_t>(n));
  check_sort(random_keys<float>(n));
  check_sort(random_keys<std::int64_t>(n));
  check_sort(random_keys<std::uint64_t>(n));
  check_sort(random_keys<double>(n));
}

TEST_F(Algorithms, EqualKeysKeepTheirOrder) {
  check_sort(std::vector(items(20'000), std::numeric_limits<std::uint32_t>::max()));
}

TEST_F(Algorithms, ASortMovesAnyValuesOrNone) {
  const int n = items(20'000);
  const std::vector<int> unsorted = tabulate(n, [](int i) { return i * 7919 % 1000; });
  const std::vector<int> order = stable_order(unsorted);
  const auto check = [&](auto value_of) {
    const Tensor values = exec.upload(tabulate(n, value_of));
    sort(exec.upload(unsorted), values);
    EXPECT_EQ(values.to_vector<decltype(value_of(0))>(),
              tabulate(n, [&](int i) { return value_of(order[i]); }));
  };
  check([](int i) { return Vec<double, 3>(i, -i, 0.5); });
  check([](int i) { return Vec<std::uint8_t, 3>(i, i / 256, 9); });

  const Tensor keys = exec.upload(unsorted);
  sort(keys.slice(0, n - 1, -1, -1));
  EXPECT_EQ(keys.to_vector<int>(), tabulate(n, [&](int i) { return unsorted[order[n - 1 - i]]; }));
}

TEST_F(Algorithms, KeysAndValuesCanBeColumnsOfOneTable) {
  const Tensor table = exec.upload(std::vector{3, 30, 31, 1, 10, 11, 2, 20, 21}, {3, 3});
  sort(table.select(1, 0), table.slice(1, 1, 3));
  EXPECT_EQ(table.to_vector<int>(), (std::vector{1, 10, 11, 2, 20, 21, 3, 30, 31}));
}

TEST_F(Algorithms, CompactionKeepsOrderAndLeavesTheRest) {
  using Pair = Vec<int, 2>;
  for (const int n : sizes(200'000)) {
    for (const unsigned kept_of_four : {0, 1, 4}) {
      const auto mask = tabulate(n, [&](int) { return std::uint8_t{random() % 4 < kept_of_four}; });
      const auto values = tabulate(n, [](int i) { return Pair(i, -i); });
      std::vector<Pair> expected(n, Pair(7, 7));
      const auto end = std::copy_if(values.begin(), values.end(), expected.begin(),
                                    [&](const Pair& value) { return mask[value[0]] != 0; });
      const Tensor out = exec.upload(std::vector(n, Pair(7, 7)));
      const Tensor count = scalar(std::uint32_t{99});
      compact(out, count, exec.upload(values), exec.upload(mask));
      EXPECT_EQ(count.item<std::uint32_t>(), end - expected.begin());
      EXPECT_EQ(out.to_vector<Pair>(), expected);
    }
  }
}

TEST_F(Algorithms, ARecordingReadsItsTensorsAtEachReplay) {
  const Tensor x = exec.zeros<int>({6});
  const Tensor count = scalar(std::uint32_t{0});
  const Recording step = exec.record([&] {
    sort(x);
    compact(x, count, x, x);
    inclusive_scan(x, x);
  });
  EXPECT_EQ(count.item<std::uint32_t>(), 0U);
  x.copy_from(std::vector{5, 0, -1, 2, 0, 9});
  step.replay();
  EXPECT_EQ(x.to_vector<int>(), (std::vector{-1, 1, 6, 15, 20, 29}));
  EXPECT_EQ(count.item<std::uint32_t>(), 4U);
  step.replay();
  EXPECT_EQ(x.to_vector<int>(), (std::vector{-1, 0, 6, 21, 41, 70}));
  EXPECT_EQ(count.item<std::uint32_t>(), 6U);
}

// So many that a GPU's groups each take more than one tile.
TEST_F(Algorithms, ASortOfMillions) { check_sort(random_keys<int>(items(3'000'000))); }

}  // namespace
}  // namespace kiln::test
