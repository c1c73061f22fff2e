#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstdint>
#include <kiln/kernel.hpp>
#include <type_traits>

#include "tests/kernel/failure_of.hpp"

namespace kiln::test {
namespace {

static_assert(std::is_trivially_copyable_v<View<float, 0>> &&
              std::is_trivially_copyable_v<View<float, 4>>);
static_assert(sizeof(View<float, 0>) == 32 && sizeof(Index<3>) == 24 && sizeof(Sum<float>) == 8);
static_assert(std::is_convertible_v<View<float>, View<const float>>);
static_assert(!std::is_convertible_v<View<const float>, View<float>>);
static_assert(!std::is_convertible_v<Index<2>, std::int64_t>);
static_assert(!std::is_copy_assignable_v<View<float, 0>>, "it would look like a store");

KILN_KERNEL void smooth(Index<2> p, View<float, 2> out, View<const float, 2> in, Const<int> r) {
  float total = 0;
  for (int d = -r; d <= r; ++d) total += in(p[0], p[1] + d);
  out[p] = total / static_cast<float>(2 * r + 1);
}

TEST(View, AKernelIsAPlainFunctionOnTheHost) {
  float in[] = {0, 0, 0, 1, 2, 6};
  float out[6] = {};
  const View<float, 2> source(in, {2, 3});
  smooth({1, 1}, {out, {2, 3}}, source, {1});
  EXPECT_EQ(out[4], 3);
  EXPECT_EQ(failure_of([&] { smooth({1, 2}, {out, {2, 3}}, source, {1}); }),
            "index 3 is outside axis 1 of a view (3)");
}

TEST(View, HasTheLayoutThatTheCompilerBuilds) {
  using Words = std::array<std::int64_t, 6>;
  float data[6] = {};
  EXPECT_EQ(std::bit_cast<Words>(View<float, 2>(data, {2, 3})),
            (Words{reinterpret_cast<std::int64_t>(data), device_abi::kNoLabel, 2, 3, 12, 4}));
}

TEST(View, TakesEveryKindOfSubscript) {
  int data[24] = {};
  const View<int, 3> cube(data, {2, 3, 4});
  EXPECT_EQ(&cube(1, 2, 3), data + 23);
  EXPECT_EQ((&cube[Vec{1, 0, 2}]), data + 14);
  EXPECT_EQ((&cube[Index<3>{1, 1, 1} + Vec{0, 1, 0} - Vec{1, 0, 0}]), data + 9);
  const View<int> line(data, 24);
  EXPECT_EQ(&line[Index<1>(3) + 1], data + 4);
  EXPECT_EQ((&line[Index<1>(3) + Vec<int, 1>(2)]), data + 5);
  EXPECT_EQ(&line[Const<int>{6}], data + 6);
  EXPECT_EQ(&line[sizeof(int)], data + 4);
}

TEST(View, FollowsNegativeStrides) {
  const int data[] = {1, 2, 3};
  EXPECT_EQ(View<const int>(data + 2, Index<1>(3), Index<1>(-4))[2], 1);
}

TEST(View, KnowsItsExtents) {
  const View<int, 2> grid(nullptr, {2, 5});
  EXPECT_EQ(grid.extent(1), 5);
  EXPECT_EQ(grid.size(), 10);
  EXPECT_TRUE(grid.contains(1, 4));
  EXPECT_FALSE(grid.contains(Vec{-1, 0}));
  EXPECT_FALSE(grid.contains(Index<2>{0, 5}));
  EXPECT_FALSE(View<int>().contains(0));
  EXPECT_EQ(failure_of([&] { grid.extent(2); }), "axis 2 is outside a View of rank 2");
}

TEST(View, OfRankZeroStandsForItsElement) {
  float x = 1;
  View<float, 0> view(&x);
  view = 3;
  view *= view + 1;
  EXPECT_EQ(x, 12);
  EXPECT_EQ((Vec{1.0F, 2.0F} * View<const float, 0>(view)), (Vec{12.0F, 24.0F}));
}

TEST(View, StridesAreInBytes) {
  double cells[6] = {};
  const View<double, 2> view(cells, {2, 3});
  EXPECT_EQ(view.byte_stride(0), 24);
  EXPECT_EQ(view.byte_stride(1), 8);
}

}  // namespace
}  // namespace kiln::test
