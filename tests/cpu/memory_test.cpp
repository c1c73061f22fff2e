// The decisions behind private copies, streaming and tiles.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

#include "backends/cpu/chunking.hpp"

namespace kiln::cpu {
namespace {

TEST(PrivateCopies, NoThreadWithoutAtomicsSharesItsMemory) {
  constexpr int kThreads = 64;
  alignas(kLineBytes) std::array<int, 1000> bins{};  // A copy takes 4096 bytes.
  const std::array<std::uint64_t, 3> arguments{reinterpret_cast<std::uintptr_t>(bins.data()),
                                               bins.size(), sizeof(int)};
  const device_abi::AccumulatedView view{
      0, sizeof(int), 1, 1, device_abi::Accumulation::add, sizeof(int)};
  LoadedEntry entry{.code = {.accumulated_views = &view, .accumulated_view_count = 1}};
  const Task task{.last = 1 << 20, .entry = &entry, .source = arguments.data()};

  for (const auto& [budget, without_atomics] :
       {std::pair(0, 0), {40960, 10}, {1 << 20, kThreads}}) {
    Scatter scatter(kThreads, budget);
    scatter.begin_shared(task, kThreads, 0);
    std::multiset<std::int64_t> all_shifts;
    std::vector<std::int64_t> private_shifts;
    for (int thread = 0; thread < kThreads; ++thread) {
      std::int64_t shift = -1;
      if (scatter.enter(thread, &shift) == 1) private_shifts.push_back(shift);
      all_shifts.insert(shift);
    }
    EXPECT_EQ(private_shifts.size(), without_atomics);
    for (const std::int64_t shift : private_shifts) EXPECT_EQ(all_shifts.count(shift), 1);
    EXPECT_LE(scatter.held_bytes(), budget);

    std::int64_t shift = -1;
    scatter.begin_alone(task);
    EXPECT_EQ(scatter.enter(0, &shift), device_abi::kAlone | (device_abi::kAlone - 1));
    EXPECT_EQ(shift, 0);
  }
}

TEST(Streaming, IsForLaunchesThatOutgrowTheCache) {
  LoadedEntry entry{.code = {.item_cost = 8, .streamed_bytes = 4}};
  const QueueOptions options{.threads = 1, .cached_output_bytes = 4000};
  EXPECT_FALSE(plan_task({.last = 1000, .entry = &entry}, options).streams);
  EXPECT_TRUE(plan_task({.last = 1001, .entry = &entry}, options).streams);
}

TEST(Streaming, FollowsTheFasterWayAndTriesTheOtherAgain) {
  StreamingTrial trial;
  for (const float streamed_nanoseconds : {2.0F, 0.5F, 2.0F}) {
    std::uint32_t streamed = 0;
    for (std::uint32_t launch = 0; launch < StreamingTrial::kPeriod; ++launch) {
      streamed += trial.streams() ? 1 : 0;
      trial.record(trial.streams() ? streamed_nanoseconds : 1);
    }
    constexpr std::uint32_t kTries = StreamingTrial::kTrialLaunches / 2;
    EXPECT_EQ(streamed, streamed_nanoseconds < 1 ? StreamingTrial::kPeriod - kTries : kTries);
  }
}

TEST(Tiling, OrdersEveryItemOnce) {
  for (const std::int64_t planes : {2, 32, 33, 70}) {
    for (const std::int64_t tile_items : {1, 5, 12, 23}) {
      const Tiling tiling{.planes = planes, .plane_items = 24, .tile_items = tile_items};
      std::vector<int> visits(planes * 24);
      for (std::int64_t place = 0; place < planes * 24; ++place) {
        const Tiling::Run run = tiling.run_at(place);
        ++visits.at(run.first);
        EXPECT_EQ(tiling.run_at(place + run.count - 1).first, run.first + run.count - 1);
      }
      EXPECT_EQ(std::ranges::count(visits, 1), planes * 24);
    }
  }
}

TEST(Tiling, CutsOnlyPlanesThatOutgrowTheCache) {
  const device_abi::CpuEntry code{.stencil_axis = 0, .stencil_bytes = 16};
  const auto tile = [&](std::uint64_t side) {
    return tile_launch(code, std::array<std::uint64_t, 3>{side, side, side}, 1 << 20);
  };
  EXPECT_EQ(tile(128).planes, 0);
  EXPECT_EQ(tile(1024).planes, 1024);
  EXPECT_EQ(tile(1024).tile_items, 32 * 1024);
}

}  // namespace
}  // namespace kiln::cpu
