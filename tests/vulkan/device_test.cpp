// Memory, marks and the clock.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <numeric>
#include <thread>

#include "tests/vulkan/fixture.hpp"

namespace kiln::vulkan_test {
namespace {

using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

class Memory : public Vulkan {};
class Queues : public Vulkan {};

Ints iota(std::int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

int copies_for_a_round_trip(const Executor& exec) {
  const Ints values = iota(1000);
  exec.wait();
  return calls_during(
      [&] { EXPECT_EQ(exec.upload(values).to_vector<int>(), values); })["vkCmdCopyBuffer"];
}

TEST_F(Memory, IsMappedOnlyWhereItIsUnified) {
  EXPECT_EQ(copies_for_a_round_trip(open_as({.type = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU})), 0);
  EXPECT_EQ(copies_for_a_round_trip(open_as({.type = kDiscrete})), 2);
}

TEST_F(Memory, LargeTransfersGoThroughStaging) {
  const Ints values = iota((3 * kMiB) + 5);
  EXPECT_TRUE(open_as({.type = kDiscrete}).upload(values).to_vector<int>() == values);
}

TEST_F(Memory, ZeroingTakesAnyEnds) {
  const std::shared_ptr<Device> device = open_device("vulkan");
  const Slab slab = device->reserve(16, MemoryKind::device).value();
  EXPECT_EQ(slab.address % Device::kSlabAlignment, 0U);
  for (std::uint64_t first = 0; first < 5; ++first) {
    for (std::uint64_t bytes = 0; bytes < 11; ++bytes) {
      std::memset(slab.host, 'x', 16);
      device->submit(ZeroCommand{{slab.id, first}, bytes});
      device->wait(device->mark(), std::nullopt);
      EXPECT_EQ(std::string(reinterpret_cast<char*>(slab.host), 16),
                std::string(16, 'x').replace(first, bytes, bytes, '\0'));
    }
  }
}

TEST_F(Memory, TheLargestAllocationIsNamedAndCanBeHad) {
  const Executor exec = open_as({.max_allocation_bytes = 32 * kMiB});
  const std::uint64_t most = exec.info().max_allocation_bytes;
  EXPECT_GT(most, 31 * kMiB);
  EXPECT_THAT(ERROR_FROM(out_of_memory, exec.empty<std::uint8_t>({most + 1})),
              HasSubstr("allows " + std::to_string(most) + " bytes in one allocation"));
  EXPECT_NO_THROW(exec.empty<std::uint8_t>({most}));
}

TEST_F(Memory, TheNumberOfAllocationsIsNamed) {
  const Executor exec = open_as({.max_allocations = 5});
  std::vector<Tensor> held;
  EXPECT_THAT(ERROR_FROM(out_of_memory,
                         while (held.size() < 5) held.push_back(exec.empty<int>({4 * kMiB}))),
              HasSubstr("allows 5 allocations at once"));
  held.pop_back();
  EXPECT_NO_THROW(exec.empty<int>({5 * kMiB}));
}

TEST_F(Memory, ADiscreteGpuRunsOutRatherThanUseTheHosts) {
  const Executor exec = open_as({.type = kDiscrete, .heap_bytes = 64 * kMiB});
  EXPECT_EQ(exec.info().memory_bytes, 64 * kMiB);
  const Tensor held = exec.empty<std::uint8_t>({40 * kMiB});
  EXPECT_THAT(ERROR_FROM(out_of_memory, exec.empty<std::uint8_t>({40 * kMiB})),
              HasSubstr("the device has 67108864 bytes"));
  EXPECT_EQ(exec.upload(Ints{7}).item<int>(), 7);
}

TEST_F(Queues, AWaitCanRunOut) {
  const Executor exec("vulkan");
  settings().stalled = true;
  const Mark mark = exec.mark();
  EXPECT_FALSE(mark.poll());
  EXPECT_FALSE(mark.wait_for(std::chrono::milliseconds(1)));
  mark.wait();
  EXPECT_TRUE(mark.poll());
  EXPECT_THAT(ERROR_FROM(invalid_argument, exec.device()->wait(MarkId{999}, std::nullopt)),
              HasSubstr("never gave out"));
}

TEST_F(Queues, AFollowerWaitsOnTheDeviceAndMayOutliveItsLeader) {
  std::shared_ptr<Device> leader = open_device("vulkan");
  const std::shared_ptr<Device> follower = open_device("vulkan");
  leader->submit(ZeroCommand{{leader->reserve(4, MemoryKind::device)->id, 0}, 4});
  const MarkId mark = leader->mark();
  settings().stalled = true;
  follower->follow(leader, mark);
  leader.reset();
  EXPECT_EQ(calls_during([&] { follower->wait(follower->mark(), {}); })["semaphore waits"], 1);
}

TEST_F(Queues, ADeviceThatFallsBehindHoldsTheHostBack) {
  const std::shared_ptr<Device> device = open_device("vulkan");
  const Slab slab = device->reserve(4, MemoryKind::device).value();
  settings().stalled = true;
  Calls calls = calls_during([&] {
    for (int batch = 0; batch < 200; ++batch) {
      device->submit(ZeroCommand{{slab.id, 0}, 4});
      device->mark();
    }
  });
  EXPECT_EQ(calls["vkQueueSubmit"], 200);
  EXPECT_EQ(calls["vkAllocateCommandBuffers"], 64);
}

TEST_F(Queues, ThreadsShareExecutorsAndExecutorsAQueue) {
  const Executor first = open_as({.type = kDiscrete});
  const Executor second("vulkan");
  std::vector<std::jthread> threads;
  for (const Executor* exec : {&first, &first, &second, &second}) {
    threads.emplace_back([exec, &first] {
      for (int round = 0; round < 50; ++round) {
        const Tensor x = exec->upload(Ints(100, round));
        exec->follow(first.mark());
        EXPECT_EQ(x.to_vector<int>(), Ints(100, round));
      }
    });
  }
}

TEST_F(Queues, TheClockKeepsTimeAcrossAWrap) {
  for (const bool coarse : {false, true}) {
    settings().gpus = {{.coarse_clock = coarse}};
    const std::shared_ptr<Device> device = open_device("vulkan");
    const auto read = [&] {
      const TimestampId timestamp = device->timestamp();
      device->wait(device->mark(), std::nullopt);
      return device->take_timestamp(timestamp);
    };
    const Clock::time_point start = Clock::now();
    const nanoseconds first = read();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const nanoseconds passed = read() - first;
    EXPECT_GE(passed, std::chrono::milliseconds(20));
    EXPECT_LE(passed, Clock::now() - start);
  }
}

TEST_F(Queues, AProfileNeedsTimestamps) {
  const Executor exec = open_as({.lacks = {"timestamps"}});
  EXPECT_THAT(ERROR_FROM(unsupported, exec.start_profiling()), HasSubstr("no timestamps"));
  EXPECT_EQ(exec.zeros<int>({}).item<int>(), 0);
}

}  // namespace
}  // namespace kiln::vulkan_test
