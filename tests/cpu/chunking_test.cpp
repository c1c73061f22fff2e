#include "backends/cpu/chunking.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <random>

namespace kiln::cpu {
namespace {

using namespace std::chrono_literals;

TEST(Chunking, ChunksTileAnyRangeAndNoneIsEmpty) {
  std::mt19937_64 random(1);
  const auto any_size = [&](int bits) {
    return 1 + static_cast<std::int64_t>((random() >> 1) >> (63 - (random() % (bits + 1))));
  };
  for (int round = 0; round < 3000; ++round) {
    LoadedEntry entry{.code = {.partial_bytes = random() % 2 * 8,
                               .item_cost = static_cast<std::uint32_t>(any_size(31) - 1),
                               .has_loops = static_cast<std::uint32_t>(random() % 2)}};
    const std::int64_t last = round == 0 ? std::numeric_limits<std::int64_t>::max() : any_size(62);
    const Task task{.first = round % 3 == 1 ? last / 16 : 0,
                    .last = last,
                    .row_items = any_size(20),
                    .entry = &entry};
    const Plan plan =
        plan_task(task, {.threads = static_cast<int>(any_size(12)), .repeatable = round % 2 == 0});
    ASSERT_LE(plan.chunks, kMaxChunks);
    ASSERT_EQ(plan.edge(task, 0), task.first);
    ASSERT_EQ(plan.edge(task, plan.chunks), task.last);
    for (std::uint32_t chunk = 0; chunk < plan.chunks; ++chunk) {
      ASSERT_LT(plan.edge(task, chunk), plan.edge(task, chunk + 1)) << "in round " << round;
    }
  }
}

TEST(Chunking, EdgesFallOnWholeRowsOrVectors) {
  LoadedEntry entry{.code = {.item_cost = 20}};
  for (const auto& [row_items, grain] : {std::pair{1001, 1001}, {1001 * 999, 64}}) {
    const Task task{.last = std::int64_t{1001} * 999, .row_items = row_items, .entry = &entry};
    const Plan plan = plan_task(task, {.threads = 3});
    EXPECT_GT(plan.chunks, 3);
    EXPECT_EQ(plan.chunks % 3, 0);
    for (std::uint32_t chunk = 0; chunk < plan.chunks; ++chunk) {
      EXPECT_EQ(plan.edge(task, chunk) % grain, 0);
    }
  }
}

TEST(Chunking, MeasuredTimeDecidesWhatIsSmall) {
  LoadedEntry entry{.code = {.item_cost = 20, .has_loops = 1}};
  const Task task{.last = 8, .entry = &entry};
  EXPECT_EQ(plan_task(task, {.threads = 4}).chunks, 8);
  entry.record_time(8, 100ns);
  EXPECT_TRUE(plan_task(task, {.threads = 4}).small);
  entry.record_time(8, 1ms);
  entry.record_time(8, 100ns);
  EXPECT_EQ(plan_task(task, {.threads = 4}).chunks, 8);
  for (int launch = 0; launch < 30; ++launch) entry.record_time(8, 100ns);
  EXPECT_TRUE(plan_task(task, {.threads = 4}).small);
}

TEST(Chunking, OnlyLargeCopiesAreShared) {
  for (const Task::Kind kind : {Task::Kind::copy, Task::Kind::zero}) {
    EXPECT_TRUE(plan_task({.kind = kind, .last = 4096}, {.threads = 4}).small);
    EXPECT_GE(plan_task({.kind = kind, .last = 1 << 24}, {.threads = 4}).chunks, 4);
  }
}

}  // namespace
}  // namespace kiln::cpu
