// The checks must notice faults that are planted in a kernel.
#include <gmock/gmock.h>

#include "tests/random_kernels/campaign.hpp"
#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

using testing::HasSubstr;

// 37 items, of which each owns an element of `out`. The host's build runs `right`, and Kiln's
// runs `wrong`.
RandomKernel planted(std::uint64_t seed, const std::string& right, const std::string& wrong) {
  const std::string name = fill("seed_$0", {seed});
  return {seed,
          name,
          fill("KILN_KERNEL void $0(Index<1> i, View<int> out) {\n"
               "#ifdef __KILN_DEVICE__\n$2\n#else\n$1\n#endif\n}\n",
               {name, right, wrong}),
          Range(37),
          {{.type = kInt32, .shape = {37}, .slots = 1, .bytes = Bytes(37 * sizeof(int))}},
          {{"out", "View<int, 1>"}}};
}

struct Plant {
  const char* right;
  const char* wrong;
  const char* report;
};

constexpr Plant kPlants[] = {
    {"out[i] = 1;", "out[i] = i == 36 ? 2 : 1;", "at offset 36, tensor 0 holds 2 in place of 1"},
    {"KILN_ASSERT(i != 5);", "", "no item failed, but [5] should"},
    {"KILN_ASSERT(i != 5);", "KILN_ASSERT(i != 6);", "but should not fail"},
    {"KILN_ASSERT(i != 5, \"saw {}\", 1);", "KILN_ASSERT(i != 5, \"saw {}\", 2);",
     "but should with \"saw 1\""},
    {"KILN_ASSERT(i != 5); out[i] = 1;", "out[i] = 1; KILN_ASSERT(i != 5);",
     "as it should, but at offset 5"},
    {"", "if (i == 0) out.data()[i - 1] = 0;", "stored outside a tensor"},
    {"out[i] = 0;", "out[i] = static_cast<volatile int*>(out.data())[i + 1] * 0;",
     "the process was killed"},
};

TEST(RandomKernels, EachPlantedFaultIsReportedWithItsSeedAndTheRestStillRun) {
  constexpr std::size_t kCount = std::size(kPlants);
  // These seeds all have bounds checks, and so share a module.
  const auto generate = [](std::uint64_t seed, Floats) {
    const std::size_t index = seed - seed / 4;
    if (!has_bounds_checks(seed) || index >= kCount) return planted(seed, "out[i]++;", "++out[i];");
    return planted(seed, kPlants[index].right, kPlants[index].wrong);
  };
  testing::internal::CaptureStdout();
  const Tally tally = run_campaign({.count = 11, .device = "cpu", .generate = generate});
  const std::string printed = testing::internal::GetCapturedStdout();

  EXPECT_EQ(tally.wrong, kCount) << printed;
  EXPECT_EQ(tally.agreed, 11 - kCount);
  for (const Plant& plant : kPlants) EXPECT_THAT(printed, HasSubstr(plant.report));
  EXPECT_THAT(printed, HasSubstr("Seed 8, with the default options: the process was killed"));
  EXPECT_THAT(printed, HasSubstr("KILN_KERNEL void seed_0("));
}

TEST(RandomKernels, TheSeedsOfAQuickBatchHaveEveryConstruct) {
  std::string text;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const RandomKernel kernel = generate_kernel(seed, Floats::portable);
    EXPECT_EQ(kernel.source, generate_kernel(seed, Floats::portable).source);
    text += kernel.source;
  }
  for (const char* construct :
       {"} else {",    "for (",    "} while (",  "break;", "continue;", "return;",    "goto skip",
        "goto middle", "switch (", "Index<2>",   "int8_t", "uint64_t",  "double",     "Vec<",
        "table",       "twin",     "atomic_add", "Sum<",   "Min<",      "KILN_ASSERT"}) {
    EXPECT_NE(text.find(construct), std::string::npos) << construct;
  }
}

}  // namespace
}  // namespace kiln::random_kernels
