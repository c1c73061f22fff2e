#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstdint>
#include <kiln/kernel.hpp>

namespace kiln {
namespace {

using Words = std::array<std::uint32_t, 4>;

Words words_of(PhiloxWords counter, std::uint64_t key) {
  return std::bit_cast<Words>(philox(counter, key));
}

// The known-answer vectors of Random123.
TEST(Random, PhiloxGivesThePublishedAnswers) {
  EXPECT_EQ(words_of({}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words_of({{~0U, ~0U, ~0U, ~0U}}, ~0ULL),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words_of({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, CountsBlocksWithinSeedStreamAndStep) {
  Random random(11, 0x500000004, 3);
  for (std::uint32_t block = 0; block < 3; ++block) {
    for (const std::uint32_t word : words_of({{block, 3, 4, 5}}, 11))
      EXPECT_EQ(random.next_uint32(), word);
  }
}

TEST(Random, UniformTakesTheHighBits) {
  EXPECT_EQ(Random(0, 0).uniform(), 0x6627e8p-24F);
  EXPECT_EQ(Random(0, 0).uniform<double>(),
            static_cast<double>(0xe169c58d6627e8d5 >> 11U) * 0x1p-53);
}

// Without rejection, this bound makes multiples of 3 half of all draws.
TEST(Random, BelowHasNoBias) {
  Random random(1, 2);
  int multiples = 0;
  for (int i = 0; i < 30000; ++i) {
    const std::uint32_t draw = random.below(3U << 30U);
    ASSERT_LT(draw, 3U << 30U);
    multiples += draw % 3 == 0 ? 1 : 0;
  }
  EXPECT_NEAR(multiples, 10000, 400);
  EXPECT_EQ(random.below(1), 0U);
  EXPECT_EQ(random.below(0), 0U);
}

TEST(Random, NormalHasTheMomentsOfAGaussian) {
  constexpr int kDraws = 50000;
  Vec<double, 3> moments{};
  for (int i = 0; i < kDraws; ++i) {
    const double x = Random(5, i).normal();
    moments += Vec{x, x * x, x * x * x * x} / kDraws;
  }
  EXPECT_NEAR(moments[0], 0, 0.02);
  EXPECT_NEAR(moments[1], 1, 0.03);
  EXPECT_NEAR(moments[2], 3, 0.2);
}

}  // namespace
}  // namespace kiln
