#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

class Atomics : public Conformance {
 protected:
  Atomics() : Conformance("atomics") {}

  // The values are all negative, or for unsigned types lie on both sides of the top bit.
  template <class T>
  void check_contention() {
    SCOPED_TRACE(instance<T>("contend"));
    const int n = items();
    std::mt19937_64 engine(1);
    const auto x = tabulate(n, [&](int) {
      return std::is_signed_v<T> ? static_cast<T>(-5 - static_cast<int>(engine() % 1'000'000))
                                 : static_cast<T>(engine());
    });
    const Tensor cells = exec.upload(
        std::vector<T>{0, std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest(), 0, 0});
    const Tensor tickets = exec.empty<T>({n});
    const Tensor evicted = exec.empty<T>({n});
    kernel(instance<T>("contend")).launch({n}, cells, tickets, evicted, exec.upload(x));

    const std::vector<T> result = cells.to_vector<T>();
    EXPECT_EQ(result[1], *std::min_element(x.begin(), x.end()));
    EXPECT_EQ(result[2], *std::max_element(x.begin(), x.end()));
    EXPECT_EQ(result[4], static_cast<T>(2 * n));
    // With the value left behind, the old values are each number from 0 to n once.
    for (const auto& [olds, last] :
         {std::pair(tickets, result[0]), std::pair(evicted, result[3])}) {
      std::vector<T> seen = olds.template to_vector<T>();
      seen.push_back(last);
      std::sort(seen.begin(), seen.end());
      EXPECT_EQ(seen, tabulate(n + 1, [](int i) { return static_cast<T>(i); }));
    }
  }

  template <class T>
  void check_bits() {
    SCOPED_TRACE(instance<T>("set_bits"));
    const int n = items();
    std::mt19937_64 engine(2);
    const auto x = tabulate(n, [&](int) { return static_cast<T>(engine() & 0xA5C3F00F5A3C0FF0); });
    std::vector<T> expected{static_cast<T>(-1), 1, 0};
    const Tensor cells = exec.upload(expected);
    kernel(instance<T>("set_bits")).launch({n}, cells, exec.upload(x));
    for (const T bits : x) {
      expected[0] &= ~bits;
      expected[1] |= bits;
      expected[2] ^= bits;
    }
    EXPECT_EQ(cells.to_vector<T>(), expected);
  }
};

TEST_F(Atomics, IntegersLoseNoUpdate) {
  check_contention<std::int32_t>();
  check_contention<std::uint32_t>();
  check_contention<std::int64_t>();
  check_contention<std::uint64_t>();
}

TEST_F(Atomics, FloatsLoseNoUpdateAndFindANegativeMax) {
  check_contention<float>();
  check_contention<double>();
}

TEST_F(Atomics, MinAndMaxIgnoreNan) {
  const Tensor cells = exec.upload(std::vector<float>{0, NAN, NAN, 0, 0});
  kernel("contend<float>")
      .launch({4}, cells, exec.empty<float>({4}), exec.empty<float>({4}),
              exec.upload(std::vector<float>{NAN, -3, -1, NAN}));
  EXPECT_EQ(cells.slice(0, 1, 3).to_vector<float>(), (std::vector<float>{-3, -1}));
}

TEST_F(Atomics, BitwiseOperations) {
  check_bits<std::int32_t>();
  check_bits<std::uint32_t>();
  check_bits<std::int64_t>();
  check_bits<std::uint64_t>();
}

TEST_F(Atomics, AddVecsMatsAndRankZeroViews) {
  const int each = items(10'000);
  const int n = 7 * each;
  const Tensor bins = exec.zeros<Vec<float, 2>>({7});
  const Tensor moment = exec.zeros<Mat<double, 2>>({});
  const Tensor count = scalar(0);
  kernel("scatter").launch({n}, bins, moment, count);
  EXPECT_EQ((bins.to_vector<Vec<float, 2>>()), std::vector(7, Vec<float, 2>{each, -2 * each}));
  EXPECT_EQ(moment.to_vector<double>(), (std::vector{1.0 * n, 2.0 * n, 3.0 * n, 4.0 * n}));
  EXPECT_EQ(count.item<int>(), n);
}

TEST_F(Atomics, ExtremesOfPositiveValuesAndOfNone) {
  const auto check = [&]<class T>(T start) {
    for (const int n : {0, 67}) {
      const Tensor cells = exec.upload(std::vector<T>{0, start, -start, 0, 0});
      const Tensor x = exec.upload(tabulate(67, [](int i) { return static_cast<T>(70 - i); }));
      kernel(instance<T>("contend"))
          .launch({n}, cells, exec.empty<T>({67}), exec.empty<T>({67}), x);
      EXPECT_EQ(cells.slice(0, 1, 3).to_vector<T>(),
                (n == 0 ? std::vector<T>{start, -start} : std::vector<T>{4, 70}));
    }
  };
  check(1000.0F);
  check(1000.0);
  check(std::int32_t{1000});
}

}  // namespace
}  // namespace kiln::test
