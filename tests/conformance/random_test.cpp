#include <array>
#include <cmath>
#include <numbers>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"

namespace kiln::test {
namespace {

using Words = std::array<std::uint32_t, 4>;

class RandomNumbers : public Conformance {
 protected:
  RandomNumbers() : Conformance("random") {}
};

// The known-answer vectors of Random123.
TEST_F(RandomNumbers, PhiloxGivesThePublishedAnswers) {
  EXPECT_EQ(kernel("block").call<Words>(Words{}, 0),
            (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(kernel("block").call<Words>(Words{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                                        0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_F(RandomNumbers, DrawsHaveTheHostsBitsEvenUnderFastMath) {
  constexpr std::uint64_t kSeed = 0x123456789ABCDEF;
  constexpr std::int64_t kFirst = (std::int64_t{1} << 32U) - 100;
  const int n = items(5000);
  for (const Build build : {Build::standard, Build::fast_math}) {
    const Tensor out = exec.empty<sample::Draws>({n});
    load_kernels(exec, "random", build)
        .kernel("draw")
        .launch(Range({kFirst}, {kFirst + n}), out, kFirst, kSeed, 9);
    std::uint64_t stream = kFirst;
    for (const sample::Draws& draws : out.to_vector<sample::Draws>()) {
      std::vector<std::uint64_t> w;
      for (std::uint32_t block = 0; block < 3; ++block) {
        const PhiloxWords words = philox({{block, 9, static_cast<std::uint32_t>(stream),
                                           static_cast<std::uint32_t>(stream >> 32U)}},
                                         kSeed);
        w.insert(w.end(), std::begin(words.v), std::end(words.v));
      }
      const auto fraction = [&](int at) {
        return std::ldexp((w[at] | w[at + 1] << 32U) >> 11U, -53);
      };
      ASSERT_EQ(draws.word, w[0]);
      ASSERT_EQ(draws.die, w[1] * 6 >> 32U);
      ASSERT_EQ(draws.wide, w[2] | w[3] << 32U);
      ASSERT_EQ(draws.single, std::ldexp(w[4] >> 8U, -24));
      ASSERT_EQ(draws.precise, fraction(5));
      ASSERT_NEAR(
          draws.normal,
          std::sqrt(-2 * std::log(1 - fraction(7))) * std::cos(2 * std::numbers::pi * fraction(9)),
          1e-13);
      ++stream;
    }
  }
}

}  // namespace
}  // namespace kiln::test
