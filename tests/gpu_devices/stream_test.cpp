// Streams, marks, and living beside other libraries.
#include <thread>

#include "tests/gpu_devices/fixture.hpp"

namespace kiln::gpu_test {
namespace {

using namespace std::chrono_literals;

class Streams : public Gpu {};

TEST_F(Streams, AnExecutorQueuesOnTheUsersStreamAndLeavesItAlive) {
  OtherLibrary other;
  for (void* stream : {other.create_stream(), static_cast<void*>(nullptr)}) {
    int* data = other.allocate(4);
    ExecutorOptions config;
    config.stream = stream;
    {
      const Executor exec(device_name(), config);
      EXPECT_EQ(exec.native_stream(), stream);
      EXPECT_EQ(control().live("stream"), 1U);
      const Kernel add = kernels_on(exec).kernel("add");
      const Tensor x = exec.wrap(data, {4});
      other.set_bytes(data, 1, 4, stream);
      add.launch({4}, x, 1);
      exec.record([&] { add.launch({4}, x, 2); }).replay();
      EXPECT_EQ(other.read(data, 4, stream), Ints(4, kOnes + 3));
    }
    other.set_bytes(data, 0, 4, stream);
    EXPECT_EQ(other.read(data, 4, stream), Ints(4, 0));
  }
}

TEST_F(Streams, ThePerThreadStreamIsRefused) {
  ExecutorOptions config;
  config.stream = reinterpret_cast<void*>(2);
  EXPECT_THAT(ERROR_FROM(invalid_argument, Executor(device_name(), config)),
              HasSubstr("per-thread"));
}

TEST_F(Streams, AMarkCoversWhatOthersQueuedOnTheNativeStream) {
  OtherLibrary other;
  int* data = other.allocate(4);
  const std::shared_ptr<Device> device = open_device(device_name());
  void* stream = device->native_stream();
  device->wait(device->mark(), std::nullopt);
  other.set_bytes(data, 1, 4, stream);
  device->wait(device->mark(), std::nullopt);
  EXPECT_EQ(control().pending_work(), 0U);
}

TEST_F(Streams, TheCallersDeviceStaysCurrent) {
  const OtherLibrary other(1);
  {
    const Executor exec(device_name(0));
    const Tensor x = exec.zeros<int>({4});
    kernels_on(exec).kernel("add").launch({4}, x, 1);
    EXPECT_TRUE(other.is_current());
    EXPECT_EQ(x.to_vector<int>(), Ints(4, 1));
  }
  EXPECT_TRUE(other.is_current());
}

TEST_F(Streams, TheDeviceIsSharedAndLeftAloneWhenCurrent) {
  OtherLibrary other(1);
  int* data = other.allocate(4);
  control().reset_calls();
  {
    const Executor exec(device_name(1));
    exec.wrap(data, {4}).copy_from(Ints(4, 7));
  }
  EXPECT_EQ(control().calls(pick("cuCtxPushCurrent_v2", "hipSetDevice")), 0U);
  EXPECT_EQ(other.read(data, 4, nullptr), Ints(4, 7));
}

TEST_F(Streams, ATimedWaitGivesUp) {
  const Executor exec(device_name());
  const Tensor x = exec.zeros<int>({4});
  control().hold_work(true);
  const Mark mark = exec.mark();
  EXPECT_FALSE(mark.poll());
  EXPECT_FALSE(mark.wait_for(2ms));
  control().hold_work(false);
  EXPECT_TRUE(mark.wait_for(5min));
  EXPECT_EQ(control().pending_work(), 0U);
}

TEST_F(Streams, MarksThatNobodyWaitsForDoNotPileUp) {
  const std::shared_ptr<Device> device = open_device(device_name());
  device->native_stream();
  const OtherLibrary other;
  for (int i = 0; i < 500; ++i) {
    device->mark();
    control().find<int(void*)>(pick("cuStreamSynchronize", "hipStreamSynchronize"))(
        device->native_stream());
  }
  EXPECT_LT(control().live("event"), 50U);
}

TEST_F(Streams, FollowingAnExecutorOfTheSameVendorDoesNotBlock) {
  for (const int ordinal : {0, 1}) {
    const Executor leader(device_name(0));
    const Executor follower(device_name(ordinal));
    const OtherLibrary other;
    const Tensor x = leader.zeros<int>({4});
    kernels_on(leader).kernel("add").launch({4}, x, 5);
    const Mark mark = leader.mark();
    control().hold_work(true);
    const Calls calls = calls_during([&] { follower.follow(mark); });
    EXPECT_EQ(calls.at(pick("cuStreamWaitEvent", "hipStreamWaitEvent")), 1);
    EXPECT_FALSE(mark.poll());
    follower.device()->wait(follower.device()->mark(), std::nullopt);
    EXPECT_EQ(other.read(x.data(), 4, nullptr), Ints(4, 5));
  }
}

TEST_F(Streams, AGpuAndTheCpuFollowEachOther) {
  const Executor gpu(device_name());
  const Executor cpu("cpu");
  const Tensor x = gpu.zeros<int>({4});
  kernels_on(gpu).kernel("add").launch({4}, x, 5);
  cpu.follow(gpu.mark());
  const Tensor y = cpu.zeros<int>({4});
  const Mark zeroed = cpu.mark();
  gpu.follow(zeroed);
  EXPECT_TRUE(zeroed.poll());
  EXPECT_EQ(control().pending_work(), 0U);
  y.copy_from(x);
  EXPECT_EQ(y.to_vector<int>(), Ints(4, 5));
}

TEST_F(Streams, ManyThreadsLaunchAndWaitAtOnce) {
  const Executor exec(device_name(1));
  const Kernel add = kernels_on(exec).kernel("add");
  std::vector<std::jthread> threads;
  for (int amount = 1; amount <= 4; ++amount) {
    threads.emplace_back([&, amount] {
      const Tensor x = exec.zeros<int>({1});
      for (int round = 1; round <= 50; ++round) {
        add.launch({1}, x, amount);
        if (round % 2 == 0) exec.mark().wait_for(1us);
        EXPECT_EQ(x.to_vector<int>(), Ints{round * amount});
      }
    });
  }
}

}  // namespace
}  // namespace kiln::gpu_test
