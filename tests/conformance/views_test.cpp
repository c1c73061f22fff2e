#include <limits>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"

namespace kiln::test {
namespace {

class Views : public Conformance {
 protected:
  Views() : Conformance("views") {}

  template <class T>
  void check_element_type() {
    SCOPED_TRACE(instance<T>("blend"));
    // Both ends of the type's range show a wrong width or sign.
    const int n = items(2000);
    const auto x = tabulate(n, [](int i) {
      return i % 2 == 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
    });
    const auto y = tabulate(n, [](int i) { return static_cast<T>(i % 13); });
    const auto a = static_cast<T>(3);
    const Tensor out = exec.upload(y);
    kernel(instance<T>("blend")).launch({n}, out, exec.upload(x), a);
    EXPECT_EQ(out.to_vector<T>(),
              tabulate(n, [&](int i) { return static_cast<T>(x[i] / 2 + a * y[i]); }));
  }

  /// `bytes`, or on a device that allows no such tensor, an odd count near the most that it does.
  std::int64_t fitting(std::int64_t bytes) const {
    constexpr std::int64_t kRoomForOthers = std::int64_t{16} << 20U;
    const auto most = static_cast<std::int64_t>(exec.info().max_allocation_bytes);
    return most == 0 || bytes <= most ? bytes : (most - kRoomForOthers) | 1;
  }

  template <int N>
  void check_visits(const Vec<std::int64_t, N>& origin, const Shape& extents) {
    Shape begin = extents;
    Shape end = extents;
    for (int axis = 0; axis < N; ++axis) {
      begin[axis] = origin[axis];
      end[axis] += origin[axis];
    }
    const Tensor out = exec.zeros<std::int64_t>(extents);
    kernel("stamp<" + std::to_string(N) + ">").launch(Range(begin, end), out, origin);
    const auto code_at = [&](std::int64_t flat) {
      std::int64_t code = 0;
      std::int64_t weight = 1;
      for (int axis = N - 1; axis >= 0; flat /= extents[axis--], weight *= 1000) {
        code += weight * (begin[axis] + flat % extents[axis]);
      }
      return code;
    };
    EXPECT_EQ(out.to_vector<std::int64_t>(), tabulate(extents.count(), code_at))
        << extents.to_string();
  }
};

TEST_F(Views, HoldEveryElementType) {
  check_element_type<bool>();
  check_element_type<std::int8_t>();
  check_element_type<std::int16_t>();
  check_element_type<std::int32_t>();
  check_element_type<std::int64_t>();
  check_element_type<std::uint8_t>();
  check_element_type<std::uint16_t>();
  check_element_type<std::uint32_t>();
  check_element_type<std::uint64_t>();
  check_element_type<float>();
  check_element_type<double>();
}

TEST_F(Views, EveryItemOfEveryRankRunsOnce) {
  check_visits<1>(Vec<std::int64_t, 1>(-5), {items()});
  check_visits<2>({3, -2}, {items(700), 67});
  check_visits<2>({0, 0}, {items(), 1});
  check_visits<2>({0, 0}, {1, items()});
  check_visits<3>({-1, 2, 9}, {7, items(400), 19});
  check_visits<4>({4, -3, 0, 1}, {3, 5, items(400), 6});
  check_visits<4>({0, 0, 0, 0}, {3, 0, 2, 2});
}

TEST_F(Views, ShortRangesLeaveTheirSurroundingsAlone) {
  for (int n = 0; n <= 70; ++n) {
    const Tensor out = exec.zeros<std::int64_t>({80});
    kernel("stamp<1>").launch(Range({3}, {3 + n}), out, Vec<std::int64_t, 1>(0));
    ASSERT_EQ(out.to_vector<std::int64_t>(),
              tabulate(80, [&](std::int64_t i) { return i >= 3 && i < 3 + n ? i : 0; }));
  }
}

TEST_F(Views, RankZeroStandsForItsElement) {
  const Tensor total = scalar(1.0);
  kernel("accumulate").launch({}, total, scalar(0.25F));
  EXPECT_EQ(total.item<double>(), 1.5);
}

TEST_F(Views, FollowStridesOfAnySign) {
  constexpr int kSide = 41;
  const Tensor in = exec.upload(iota(kSide * kSide), {kSide, kSide});
  const Tensor reversed = in.slice(0, kSide - 1, -1, -1).slice(1, kSide - 1, -1, -1);
  const Tensor out = exec.zeros<int>({kSide, 2 * kSide});
  kernel("add2").launch({kSide, kSide}, out.slice(1, 1, 2 * kSide, 2), in.transpose(), reversed);
  const auto expected = [](int flat) {
    const int r = flat / (2 * kSide);
    const int c = flat % (2 * kSide) / 2;
    return flat % 2 == 0 ? 0 : (c * kSide + r) + (kSide * kSide - 1 - r * kSide - c);
  };
  EXPECT_EQ(out.to_vector<int>(), tabulate(out.size(), expected));
}

TEST_F(Views, MayAliasAfterALaunchWhereTheyDidNot) {
  const int n = items(1000);
  const Tensor a = exec.zeros<int>({n});
  const Tensor out = exec.zeros<int>({n});
  kernel("store_then_load").launch({n}, a, exec.zeros<int>({n}), out);
  EXPECT_EQ(out.to_vector<int>(), std::vector<int>(n, 1));
  kernel("store_then_load").launch({n}, a, a, out);
  EXPECT_EQ(out.to_vector<int>(), std::vector<int>(n, 2));
}

TEST_F(Views, OverlappingSlicesSeeEachOthersStores) {
  const Tensor x = exec.zeros<int>({200});
  kernel("run_along").launch({}, x.slice(0, 1, 200), x.slice(0, 0, 199));
  EXPECT_EQ(x.to_vector<int>(), iota(200));
}

TEST_F(Views, IndicesAddToVecs) {
  const Tensor out = exec.empty<int>({2, 3});
  kernel("neighbours").launch({2, 3}, out, exec.upload(std::vector{1, 2, 4, 8, 16, 32}, {2, 3}));
  EXPECT_EQ(out.to_vector<int>(), (std::vector{10, 21, 34, 17, 42, 20}));
}

TEST_F(Views, HoldPaddedStructs) {
  using sample::Material;
  using sample::Particle;
  const int n = items(1000);
  const Tensor particles = exec.upload(tabulate(n, [](int i) {
    return Particle{{i, 0, 1}, Material::water, i + 0.5, {1, 1, 1}, i % 2 == 0};
  }));
  kernel("advance").launch({n}, particles,
                           Particle{{1, 2, 3}, Material::snow, 2, {0, 0, -7}, true});
  const std::vector<Particle> result = particles.to_vector<Particle>();
  for (int i = 0; i < n; ++i) {
    ASSERT_EQ(result[i].position, (Vec<float, 3>{i + 1, 2, 4}));
    ASSERT_EQ(result[i].material, Material::snow);
    ASSERT_EQ(result[i].mass, 2 * i + 1);
    ASSERT_EQ(result[i].alive, i % 2 != 0);
    for (int k = 0; k < 3; ++k) ASSERT_EQ(result[i].neighbours[k], k == i % 3 ? -7 : 1);
  }
}

constexpr std::int64_t kTwoTo31 = std::int64_t{1} << 31U;

TEST_F(Views, OriginsCrossEvery32BitLimit) {
  for (const std::int64_t limit : {kTwoTo31, 2 * kTwoTo31, -kTwoTo31, kTwoTo31 << 10U}) {
    check_visits<1>(Vec<std::int64_t, 1>(limit - 100), {301});
    check_visits<2>({limit - 2, -limit - 30}, {5, 67});
  }
}

TEST_F(Views, StridesReachPast2To31Bytes) {
  const std::int64_t n = fitting(kTwoTo31 + 7);
  const Tensor bytes = exec.empty<std::uint8_t>({n});
  const Tensor last = bytes.select(0, n - 1);
  last.fill(0);
  kernel("mark_bytes").launch({3}, bytes.slice(0, 0, n, n / 2));
  EXPECT_EQ(last.item<std::uint8_t>(), 2);
}

TEST_F(Views, ALoopOver2To31Plus7BytesReachesTheLast) {
  const std::int64_t n = fitting(kTwoTo31 + 7);
  const std::int64_t first = shrink() == 1 ? 0 : n - items();
  const Tensor bytes = exec.empty<std::uint8_t>({n});
  const Tensor count = scalar(std::int64_t{0});
  kernel("mark_bytes").launch(Range({first}, {n}), bytes);
  kernel("count_marked").launch(Range({first}, {n}), bytes, count);
  EXPECT_EQ(count.item<std::int64_t>(), n - first);
  EXPECT_EQ(bytes.slice(0, n - 20, n).to_vector<std::uint8_t>(),
            tabulate(20, [&](int i) { return static_cast<std::uint8_t>((n - 20 + i) % 251); }));
}

TEST_F(Views, TheFarCornerOfAHugeArrayHasTheRightAddress) {
  constexpr std::int64_t kColumns = 50'000;
  const std::int64_t rows = fitting(kColumns * kColumns) / kColumns;
  const Tensor flat = exec.empty<std::uint8_t>({rows * kColumns});
  const Tensor tail = flat.slice(0, rows * kColumns - 3, rows * kColumns);
  tail.fill(255);
  kernel("mark_cells")
      .launch(Range({rows - 2, kColumns - 2}, {rows, kColumns}), flat.reshape({rows, kColumns}));
  const auto mark = [&](int column) {
    return static_cast<std::uint8_t>((rows - 1 + 3 * column) % 251);
  };
  EXPECT_EQ(tail.to_vector<std::uint8_t>(),
            (std::vector<std::uint8_t>{255, mark(49'998), mark(49'999)}));
}

}  // namespace
}  // namespace kiln::test
