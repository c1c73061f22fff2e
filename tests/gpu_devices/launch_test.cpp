// What launches and replays cost, in calls to the driver.
#include <bit>
#include <cmath>

#include "tests/gpu_devices/fixture.hpp"

namespace kiln::gpu_test {
namespace {

class Launches : public Gpu {};

TEST_F(Launches, ASteadyLaunchIsOneCall) {
  const Executor exec(device_name());
  const Module module = kernels_on(exec);
  const Tensor x = exec.zeros<int>({300});
  const Tensor values = exec.upload(std::vector<float>(300, 1.0F));
  const Tensor sum = exec.zeros<float>({});
  const auto step = [&] {
    module.kernel("add").launch({300}, x, 2);
    module.kernel("total").launch({300}, values, sum);
  };
  step();
  exec.wait();
  EXPECT_EQ(calls_during([&] {
              for (int i = 0; i < 10; ++i) step();
            }),
            (Calls{{launch_call(), 20}}));
  EXPECT_EQ(x.to_vector<int>(), Ints(300, 22));
  EXPECT_EQ(sum.item<float>(), 3300.0F);
}

TEST_F(Launches, ALaunchOnAForeignPointerIsOneCall) {
  OtherLibrary other;
  int* data = other.allocate(8);
  const Executor exec(device_name());
  const Kernel add = kernels_on(exec).kernel("add");
  other.set_bytes(data, 0, 8, exec.native_stream());
  const Tensor x = exec.wrap(data, {8});
  add.launch({8}, x, 1);
  exec.wait();
  EXPECT_EQ(calls_during([&] { add.launch({8}, x, 2); }), (Calls{{launch_call(), 1}}));
  EXPECT_EQ(other.read(data, 8, exec.native_stream()), Ints(8, 3));
}

TEST_F(Launches, AHostPointerIsRefusedBeforeItCanLoseTheDevice) {
  const Executor exec(device_name());
  Ints host(4);
  EXPECT_THAT(ERROR_FROM(invalid_argument, exec.wrap(host.data(), {4})), HasSubstr("upload()"));
  EXPECT_EQ(exec.zeros<int>({4}).to_vector<int>(), host);
}

TEST_F(Launches, ASteadyWaitCreatesNothing) {
  const Executor exec(device_name());
  for (int i = 0; i < 3; ++i) exec.wait();
  Calls expected{{pick("cuEventRecord", "hipEventRecord"), 1},
                 {pick("cuEventSynchronize", "hipEventSynchronize"), 1}};
  if (!exec.info().kernels_reach_staging) expected["hipMemcpyAsync"] = 1;
  const Tensor x = exec.zeros<int>({1});
  EXPECT_EQ(calls_during([&] { exec.wait(); }), expected);
}

TEST_F(Launches, AReplayIsOneGraphLaunchFromHip6On) {
  const Executor exec(device_name());
  const Module module = kernels_on(exec);
  const Tensor x = exec.zeros<int>({2});
  const Recording step = exec.record([&] {
    module.kernel("look_up").launch({2}, x, table_from(100));
    module.kernel("add").launch({2}, x, 1);
    module.kernel("look_up").launch({2}, x, table_from(10));
  });
  EXPECT_EQ(x.to_vector<int>(), (Ints{0, 0}));
  step.replay();
  module.kernel("look_up").launch({2}, x, table_from(1000));
  exec.wait();
  const Calls expected = standin_name() == "hip5"
                             ? Calls{{launch_call(), 3}}
                             : Calls{{pick("cuGraphLaunch", "hipGraphLaunch"), 1}};
  EXPECT_EQ(calls_during([&] { step.replay(); }), expected);
  EXPECT_EQ(x.to_vector<int>(), (Ints{1222, 1227}));
}

TEST_F(Launches, LargeArgumentsTakeOneCopyWhenTheyChange) {
  const Executor exec(device_name());
  const Kernel look_up = kernels_on(exec).kernel("look_up");
  const Tensor x = exec.zeros<int>({2});
  look_up.launch({2}, x, table_from(1));
  exec.wait();
  EXPECT_EQ(calls_during([&] { look_up.launch({2}, x, table_from(1)); }),
            (Calls{{launch_call(), 1}}));
  EXPECT_EQ(calls_during([&] { look_up.launch({2}, x, table_from(5)); }),
            (Calls{{launch_call(), 1}, {pick("cuMemcpyAsync", "hipMemcpyAsync"), 1}}));
  EXPECT_EQ(x.to_vector<int>(), (Ints{7, 10}));
}

// Ten megabytes of them, while the device runs nothing that it is not made to.
TEST_F(Launches, QueuedLargeArgumentsKeepTheirValuesInBoundedMemory) {
  const Executor exec(device_name());
  const Kernel look_up = kernels_on(exec).kernel("look_up");
  const Tensor x = exec.zeros<int>({1});
  constexpr int kLaunches = 2500;
  const auto queue_all = [&] {
    for (int i = 1; i <= kLaunches; ++i) look_up.launch({1}, x, table_from(i));
  };
  control().hold_work(true);
  queue_all();
  EXPECT_FALSE(calls_during(queue_all).contains(pick("cuMemHostAlloc", "hipHostMalloc")));
  EXPECT_EQ(x.to_vector<int>(), Ints{kLaunches * (kLaunches + 1)});
}

TEST_F(Launches, RepeatableSumsHaveTheSameBitsInAnyOrderOfBlocks) {
  std::vector<float> values(5000);
  double exact = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::sin(static_cast<float>(i)) * 1000.0F;
    exact += values[i];
  }
  ExecutorOptions config;
  config.repeatable = true;
  const Executor exec(device_name(), config);
  const Kernel total = kernels_on(exec).kernel("total");
  const Tensor x = exec.upload(values);
  const Tensor sum = exec.zeros<float>({});
  const auto step = [&] {
    sum.fill(0.0F);
    total.launch({5000}, x, sum);
  };
  step();
  const auto first = sum.item<float>();
  EXPECT_NEAR(first, exact, 0.5);
  EXPECT_EQ(calls_during([&] { total.launch({5000}, x, sum); }), (Calls{{launch_call(), 2}}));
  const Recording recorded = exec.record(step);
  for (int round = 0; round < 6; ++round) {
    round % 2 == 0 ? step() : recorded.replay();
    EXPECT_EQ(std::bit_cast<int>(sum.item<float>()), std::bit_cast<int>(first));
  }
}

TEST_F(Launches, ARangeTooDeepForOneGridIsCut) {
  const Executor exec(device_name());
  const Kernel count_beyond = kernels_on(exec).kernel("count_beyond");
  const Tensor count = exec.zeros<int>({1});
  constexpr std::int64_t kOneGrid = std::int64_t{65535} * 64;
  const Calls calls = calls_during(
      [&] { count_beyond.launch(Range({-3, 0, 0}, {kOneGrid + 7, 1, 1}), count, kOneGrid - 100); });
  EXPECT_EQ(calls.at(launch_call()), 2);
  EXPECT_EQ(count.to_vector<int>(), Ints{107});
}

TEST_F(Launches, TheProfilerTimesWithPooledEvents) {
  const Executor exec(device_name());
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({8});
  exec.start_profiling();
  const auto step = [&] {
    add.launch({8}, x, 1);
    exec.wait();
  };
  for (int i = 0; i < 3; ++i) step();
  EXPECT_FALSE(calls_during(step).contains(pick("cuEventCreate", "hipEventCreateWithFlags")));
  const Profile profile = exec.stop_profiling();
  ASSERT_EQ(profile.kernels.size(), 1U);
  EXPECT_EQ(profile.kernels[0].count, 4U);
  // On the stand-ins' made-up clock, every command takes this long.
  EXPECT_EQ(profile.kernels[0].total, 4 * std::chrono::microseconds{10});
}

}  // namespace
}  // namespace kiln::gpu_test
