// Accumulation through private copies, as a user of an executor sees it.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <thread>

#include "tests/cpu_memory/support.hpp"

namespace kiln::test {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr std::int64_t kItems = 1 << 18;
constexpr std::int64_t kBins = 256;
constexpr int kPerBin = kItems / kBins;

// Neighbouring items share a bin, so that lanes collide as well as threads.
constexpr const char* kCount = R"(
KILN_KERNEL void k(Index<1> i, View<int> bins) { atomic_add(bins[i / 2 % bins.size()], 1); })";

std::uint64_t scratch_of(const Executor& executor) {
  return executor.memory_report().scratch_bytes;
}

TEST(Scatter, CountsRightWithinAnyBudgetOnAnyNumberOfThreads) {
  for (const int threads : {1, 2, 5, 64}) {
    for (const std::uint64_t budget : {0, 4096, 20000, 1 << 20}) {
      SCOPED_TRACE(testing::Message() << threads << " threads, " << budget << " bytes");
      const Executor executor = cpu_with(threads, budget);
      const Kernel count = kernel_of(executor, kCount);
      const Tensor bins = executor.upload(std::vector<int>(kBins, 7));
      for (int launch = 0; launch < 3; ++launch) count.launch({kItems}, bins);
      EXPECT_THAT(bins.to_vector<int>(), Each(7 + (3 * kPerBin)));
      EXPECT_LE(scratch_of(executor), budget);
      EXPECT_EQ(scratch_of(executor) != 0, threads > 1 && budget != 0);
      EXPECT_THAT(notes_of(count), HasSubstr("'bins' is only accumulated into"));
    }
  }
}

template <class T>
void expect_every_operation_right(const std::string& type) {
  SCOPED_TRACE(type);
  const Executor executor = cpu_with(4);
  const Kernel kernel = kernel_of(executor, "using T = " + type + R"(;
KILN_KERNEL void k(Index<1> i, View<const T> x, View<T> sum, View<T> least, View<T> most,
                   View<T> all, View<T> any, View<T> odd) {
  const auto bin = i % 100 * 2;
  atomic_add(sum[bin], x[i]);
  atomic_min(least[bin], x[i]);
  atomic_max(most[bin], x[i]);
  [&](auto value) {
    if constexpr (std::is_integral_v<decltype(value)>) {
      atomic_and(all[bin], value);
      atomic_or(any[bin], value);
      atomic_xor(odd[bin], value);
    }
  }(x[i]);
})");
  std::vector<T> x(kItems);
  std::vector<std::vector<T>> expected(6, std::vector<T>(201, 21));
  for (std::int64_t i = 0; i < kItems; ++i) {
    const std::int64_t bin = i % 100 * 2;
    const T value = x[i] = static_cast<T>((((i * 7919) % 13) * 4) + (bin * 8) - 803);
    expected[0][bin] += value;
    expected[1][bin] = std::min(expected[1][bin], value);
    expected[2][bin] = std::max(expected[2][bin], value);
    if constexpr (std::is_integral_v<T>) {
      expected[3][bin] &= value;
      expected[4][bin] |= value;
      expected[5][bin] ^= value;
    }
  }
  std::vector<Tensor> out(6);
  for (Tensor& tensor : out) tensor = executor.upload(std::vector<T>(201, 21));
  kernel.launch({kItems}, executor.upload(x), out[0], out[1], out[2], out[3], out[4], out[5]);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(out[i].to_vector<T>(), expected[i]) << i;
  EXPECT_NE(scratch_of(executor), 0);
}

TEST(Scatter, MergesEveryOperationOfEveryType) {
  expect_every_operation_right<std::int32_t>("int32_t");
  expect_every_operation_right<std::uint32_t>("uint32_t");
  expect_every_operation_right<std::int64_t>("int64_t");
  expect_every_operation_right<std::uint64_t>("uint64_t");
  expect_every_operation_right<float>("float");
  expect_every_operation_right<double>("double");
}

TEST(Scatter, KeepsTheBitsOfWhatNoItemUpdates) {
  const Executor executor = cpu_with(4);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<Vec<float, 2>, 2> grid) {
  atomic_add(grid(i % 8, i / 8 % 4), Vec<float, 2>(1, 2));
})");
  constexpr std::uint32_t kSignallingNan = 0x7f800001;
  std::vector<std::uint32_t> memory(2 + (8 * 8 * 2), kSignallingNan);
  const Tensor grid = executor.wrap(reinterpret_cast<float*>(memory.data() + 1), {8, 8, 2})
                          .slice(0, 7, -1, -1)
                          .slice(1, 0, 8, 2);
  grid.fill(0.0F);
  kernel.launch({kItems}, grid);
  executor.wait();
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const bool updated = i >= 1 && i <= 128 && (i - 1) % 4 < 2;
    const float total = kItems / 32.0F * (i % 2 == 1 ? 1.0F : 2.0F);
    EXPECT_EQ(memory[i], updated ? std::bit_cast<std::uint32_t>(total) : kSignallingNan) << i;
  }
  EXPECT_NE(scratch_of(executor), 0);
}

TEST(Scatter, KeepsAtomicsWhereOneTensorIsPassedTwice) {
  const Executor executor = cpu_with(4);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> a, View<int> b) {
  atomic_add(a[i % 256], 1);
  atomic_add(b[i % 256], 2);
})");
  const Tensor bins = executor.zeros<int>({kBins});
  kernel.launch({kItems}, bins, bins);
  EXPECT_THAT(bins.to_vector<int>(), Each(3 * kPerBin));
  EXPECT_THAT(notes_of(kernel), HasSubstr("another argument may overlap it"));
  EXPECT_EQ(scratch_of(executor), 0);
}

TEST(Scatter, SaysWhyAViewKeepsItsAtomics) {
  const Executor executor = cpu_with(4);
  const std::tuple<std::string, std::string, int> cases[] = {
      {"if (atomic_add(a[i % 256], 1) < 0) b[0] = 1;", "uses the old value", kPerBin},
      {"if (atomic_load(a[0]) >= 0) atomic_add(a[i % 256], 1);", "also reads or writes", kPerBin},
      {"atomic_add(a[i % 256], 1), atomic_max(a[i % 256], 0);", "mixes kinds", kPerBin},
      {"atomic_exchange(a[i % 256], 5);", "do not only accumulate", 5},
      {"atomic_add((i / 256 % 2 ? a.data() : b.data())[i % 256], 2);", "chooses between", kPerBin},
      {"atomic_add(a[i % 256], uint64_t(a.data()) % 256 == 0);", "uses its address", kPerBin}};
  for (const auto& [body, reason, total] : cases) {
    const Kernel kernel = kernel_of(
        executor, "KILN_KERNEL void k(Index<1> i, View<int> a, View<int> b) {" + body + "}");
    const Tensor a = executor.zeros<int>({kBins});
    kernel.launch({kItems}, a, executor.zeros<int>({kBins}));
    EXPECT_THAT(a.to_vector<int>(), Each(total)) << body;
    EXPECT_THAT(notes_of(kernel), HasSubstr(reason));
    EXPECT_EQ(scratch_of(executor), 0) << body;
  }
}

TEST(Scatter, OldValuesAreRightBesideAViewThatHasCopies) {
  for (const int threads : {1, 4}) {
    const Executor executor = cpu_with(threads);
    const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> bins, View<int, 0> next, View<int> tickets,
                   View<int> owners, Sum<int> winners) {
  atomic_add(bins[i % 256], 1);
  tickets[i] = atomic_add(next, 1);
  winners += atomic_compare_and_swap(owners[i / 2 % 256], 0, 1) == 0;
})");
    const Tensor bins = executor.zeros<int>({kBins});
    const Tensor tickets = executor.zeros<int>({kItems});
    const Tensor winners = executor.zeros<int>({});
    kernel.launch({kItems}, bins, executor.zeros<int>({}), tickets, executor.zeros<int>({kBins}),
                  winners);
    EXPECT_THAT(bins.to_vector<int>(), Each(kPerBin));
    EXPECT_EQ(winners.item<int>(), kBins);
    std::vector<int> uses(kItems);
    for (const int ticket : tickets.to_vector<int>()) ++uses.at(ticket);
    EXPECT_EQ(std::ranges::count(uses, 1), kItems);
  }
}

TEST(Scatter, ASmallViewHasCopiesBesideOneThatIsTooLarge) {
  const Executor executor = cpu_with(4, 64 << 10);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> large, View<int> small) {
  atomic_add(large[i % 32768], 1);
  atomic_add(small[i % 256], 1);
})");
  const Tensor large = executor.zeros<int>({32768});
  const Tensor small = executor.zeros<int>({kBins});
  kernel.launch({kItems}, large, small);
  EXPECT_THAT(large.to_vector<int>(), Each(kItems / 32768));
  EXPECT_THAT(small.to_vector<int>(), Each(kPerBin));
  EXPECT_EQ(scratch_of(executor), 4096);
}

TEST(Scatter, AFewUpdatesOfALargeTensorMakeNoCopies) {
  const Executor executor = cpu_with(4);
  const Tensor bins = executor.zeros<int>({1 << 23});
  kernel_of(executor, kCount).launch({1 << 14}, bins);
  EXPECT_THAT(bins.slice(0, 0, 1 << 13).to_vector<int>(), Each(2));
  EXPECT_EQ(scratch_of(executor), 0);
}

TEST(Scatter, UpdatesBeforeAFailureRemainAndLaterLaunchesAddNone) {
  const Executor executor = cpu_with(4);
  const Kernel kernel = kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> bins, View<int> ran, int64_t bad) {
  ran[i] += 1;
  atomic_add(bins[i % 256], 1);
  KILN_ASSERT(i != bad);
})");
  const Tensor bins = executor.zeros<int>({kBins});
  const Tensor ran = executor.zeros<int>({kItems});
  kernel.launch({kItems}, bins, ran, kItems - 999);
  kernel.launch({kItems}, bins, ran, -1);
  EXPECT_THROW(executor.wait(), KernelError);
  const std::vector<int> counts = ran.to_vector<int>();
  EXPECT_EQ(counts[kItems - 999], 1);
  EXPECT_EQ(*std::ranges::max_element(counts), 1);
  std::vector<int> expected(kBins);
  for (std::int64_t i = 0; i < kItems; ++i) expected[i % kBins] += counts[i];
  EXPECT_EQ(bins.to_vector<int>(), expected);
}

TEST(Scatter, ARecordingOutlivesTheCopiesThatItUsed) {
  const Executor executor = cpu_with(4);
  const Kernel count = kernel_of(executor, kCount);
  const Tensor bins = executor.zeros<int>({kBins});
  const Recording twice = executor.record([&] {
    count.launch({kItems}, bins);
    count.launch({kItems}, bins);
  });
  twice.replay();
  executor.wait();
  EXPECT_NE(scratch_of(executor), 0);
  twice.replay();
  executor.trim();
  EXPECT_EQ(scratch_of(executor), 0);
  twice.replay();
  EXPECT_THAT(bins.to_vector<int>(), Each(6 * kPerBin));
}

TEST(Scatter, SeveralWaitingCallersNeverShareACopy) {
  const Executor executor = cpu_with(2);
  const Kernel count = kernel_of(executor, kCount);
  const Tensor bins = executor.zeros<int>({kBins});
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int launch = 0; launch < 25; ++launch) {
          count.launch({kItems}, bins);
          executor.wait();
        }
      });
    }
  }
  EXPECT_THAT(bins.to_vector<int>(), Each(100 * kPerBin));
}

TEST(Scatter, ARepeatableSumIsTheSameWithCopiesAtomicsOrOneThread) {
  std::vector<float> totals;
  for (const auto& [threads, budget] : {std::pair(1, 0), std::pair(3, 0), std::pair(4, 1 << 20)}) {
    ExecutorOptions config;
    config.threads = threads;
    config.max_scatter_bytes = budget;
    config.repeatable = true;
    const Executor executor("cpu", config);
    const Tensor bins = executor.zeros<int>({kBins});
    const Tensor total = executor.zeros<float>({});
    kernel_of(executor, R"(
KILN_KERNEL void k(Index<1> i, View<int> bins, Sum<float> total) {
  atomic_add(bins[i % 256], 1);
  total += sin(float(i)) * 1000;
})")
        .launch({kItems}, bins, total);
    EXPECT_THAT(bins.to_vector<int>(), Each(kPerBin));
    totals.push_back(total.item<float>());
  }
  EXPECT_THAT(totals, Each(totals.front()));
}

}  // namespace
}  // namespace kiln::test
