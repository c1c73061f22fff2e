#include <algorithm>
#include <any>
#include <array>

#include "tests/core/remote_like_device.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

using Controls = RemoteLikeDevice::Controls;

TEST(Lifetimes, HandlesGoInAnyOrderWhileWorkIsQueued) {
  std::array order{0, 1, 2, 3, 4};
  do {
    Ints host{0};
    int seen_at_release = -1;
    std::weak_ptr<Device> watched;
    std::array<std::any, 5> handles;
    {
      const auto device = std::make_shared<RemoteLikeDevice>();
      watched = device;
      const Executor exec(device);
      const Kernel add = test_kernels(exec).kernel("add");
      const Tensor x = exec.wrap(host.data(), {1}, [&] { seen_at_release = host[0]; });
      const Recording step = exec.record([&] { add.launch({1}, x, 1); });
      device->hold();
      step.replay();
      handles = {exec, add, x, step, exec.mark()};
      add.launch({1}, x, 10);
    }
    for (const int index : order) handles[index].reset();
    ASSERT_EQ(seen_at_release, 11);
    ASSERT_TRUE(watched.expired());
  } while (std::ranges::next_permutation(order).found);
}

TEST(Lifetimes, ADeleterRunsAfterItsWorkWithNoWaitAndNoLock) {
  const auto device = std::make_shared<RemoteLikeDevice>();
  const Executor exec(device);
  const Tensor other = exec.zeros<int>({1});
  Ints host{0};
  bool released = false;
  device->hold();
  exec.wrap(host.data(), {1},
            [&] {
              released = true;
              EXPECT_EQ(exec.memory_stats().allocations, 1U);
            })
      .fill(4);
  other.fill(1);
  EXPECT_FALSE(released);
  device->resume();
  other.fill(2);
  EXPECT_TRUE(released);
  EXPECT_EQ(host[0], 4);
}

TEST(Lifetimes, ADroppedModulesCodeIsUnloadedAfterItsWork) {
  const auto device = std::make_shared<RemoteLikeDevice>();
  const Executor exec(device);
  const Tensor x = exec.zeros<int>({1});
  device->hold();
  test_kernels(exec).kernel("add").launch({1}, x, 3);
  EXPECT_EQ(device->loaded_images(), 1U);
  EXPECT_EQ(x.item<int>(), 3);
  EXPECT_EQ(device->loaded_images(), 0U);
}

TEST(Lifetimes, ExecutorsThatFollowAndImportEachOtherAreFreed) {
  std::weak_ptr<Device> first_watched;
  std::weak_ptr<Device> second_watched;
  {
    const auto device = std::make_shared<RemoteLikeDevice>();
    const Executor first(device);
    const Executor second("cpu");
    first_watched = device;
    second_watched = second.device();
    const Tensor own = first.from_dlpack(first.zeros<int>({1}).to_dlpack());
    const Tensor foreign = first.from_dlpack(second.zeros<int>({1}).to_dlpack());
    first.follow(second.mark());
    second.follow(first.mark());
    device->hold();
    own.copy_from(foreign);
  }
  EXPECT_TRUE(first_watched.expired());
  EXPECT_TRUE(second_watched.expired());
}

// Uses every kind of device call. Each step may fail, but none may give a wrong answer.
int count_errors_in_session(const std::shared_ptr<Controls>& controls) {
  int errors = 0;
  const auto step = [&](const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::io) << error.what();
      ++errors;
      return false;
    }
  };
  Ints host{0};
  int owed_releases = 0;
  step([&] {
    const Executor exec(std::make_shared<RemoteLikeDevice>(controls));
    const Module module = test_kernels(exec);
    const auto work = [&] {
      const Tensor x = exec.upload(count_up(4));
      const Tensor wrapped = exec.wrap(host.data(), {1}, [&] { --owed_releases; });
      ++owed_releases;
      exec.record([&] { module.kernel("add").launch({4}, x, 1); }).replay();
      exec.start_profiling();
      wrapped.copy_from(x.slice(0, 3, 4));
      exec.stop_profiling();
      EXPECT_EQ(x.slice(0, 0, 4, 2).to_vector<int>(), (Ints{1, 3}));
      EXPECT_EQ(host[0], 4);
    };
    if (!step(work)) work();

    if (!step([&] { module.kernel("refuse").launch({}, 2); })) return;
    const auto wait = [&] {
      try {
        exec.wait();
        ADD_FAILURE() << "the kernel's failure was lost";
      } catch (const KernelError& error) {
        EXPECT_EQ(error.kernel(), "refuse");
      }
    };
    if (!step(wait)) wait();
  });
  EXPECT_EQ(owed_releases, 0);
  return errors;
}

TEST(DeviceFaults, FailingAnyOneCallLeaksNothingAndLosesNothing) {
  const LogCapture quiet;
  const auto clean = std::make_shared<Controls>();
  ASSERT_EQ(count_errors_in_session(clean), 0);
  int errors = 0;
  for (int call = 0; call < clean->calls; ++call) {
    SCOPED_TRACE(call);
    errors += count_errors_in_session(std::make_shared<Controls>(Controls{.failing_call = call}));
  }
  EXPECT_GT(errors, clean->calls / 2);
}

TEST(DeviceFaults, ALostDeviceIsALastingErrorAndStillReleasesMemory) {
  const LogCapture quiet;
  const auto controls = std::make_shared<Controls>();
  const Executor exec(std::make_shared<RemoteLikeDevice>(controls));
  Ints host{0};
  bool released = false;
  {
    const Tensor x = exec.wrap(host.data(), {1}, [&] { released = true; });
    x.fill(1);
    controls->lost = true;
    EXPECT_ERROR(device_lost, exec.wait(), "lost");
    EXPECT_ERROR(device_lost, x.fill(2), "lost");
  }
  EXPECT_TRUE(released);
}

}  // namespace
}  // namespace kiln::test
