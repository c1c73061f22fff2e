#include <future>
#include <latch>
#include <thread>

#include "tests/core/remote_like_device.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Failures);
KILN_ON_EACH_DEVICE(Prints);

TEST_P(Failures, NameTheFileLineKernelItemAndValues) {
  const Module module = exec.compile(R"(#include <kiln/kernel.hpp>
    KILN_KERNEL void splat(kiln::Index<1> i, kiln::View<int> grid) {
      grid[i[0] == 17 ? 300 : 0] = 1;
    })",
                                     {}, "sim.cpp");
  module.kernel("splat").launch({20}, exec.zeros<int>({256}));
  try {
    exec.wait();
    FAIL() << "nothing was thrown";
  } catch (const KernelError& error) {
    EXPECT_STREQ(error.what(),
                 "sim.cpp:3: in splat at [17]: index 300 is outside axis 0 of 'grid' (256)");
    EXPECT_EQ(error.code(), ErrorCode::kernel_failed);
    EXPECT_EQ(error.kernel(), "splat");
    EXPECT_EQ(error.file(), "sim.cpp");
    EXPECT_EQ(error.line(), 3);
    EXPECT_EQ(error.item(), Shape{17});
  }
  exec.wait();
}

TEST_P(Failures, LaterLaunchesDoNothingButTransfersRun) {
  const Tensor x = exec.upload(Ints{1, 1});
  const Tensor y = exec.zeros<int>({4});
  kernel("add").launch({2}, x, 1);
  kernel("refuse").launch({}, 5);
  kernel("add").launch({2}, x, 10);
  x.fill(0);
  x.copy_from(y.slice(0, 0, 2));
  x.copy_from(open().zeros<int>({2}));
  kernel("refuse").launch({}, 6);
  y.slice(0, 0, 4, 2).copy_from(Ints{7, 8});
  const Tensor late = exec.upload(Ints{3});
  EXPECT_ERROR(kernel_failed, x.to_vector<int>(), "in refuse: ", "code 5");
  EXPECT_EQ(x.to_vector<int>(), (Ints{2, 2}));
  EXPECT_EQ(y.to_vector<int>(), (Ints{7, 0, 8, 0}));
  kernel("add").launch({1}, late, 1);
  EXPECT_EQ(late.item<int>(), 4);
}

TEST_P(Failures, AreDescribedAfterTheirModuleIsGone) {
  kernel("say").launch({}, 0);
  const LogCapture log;
  test_kernels(exec).kernel("say").launch({}, 1);
  test_kernels(exec).kernel("poke").launch({18}, exec.zeros<int>({2}), -1);
  EXPECT_ERROR(kernel_failed, exec.wait(), "in poke at [17]", "index -1", "'grid'");
  EXPECT_EQ(log.prints, (Texts{"value 0", "value 1"}));
}

TEST_P(Failures, ReachEachThreadWithWorkAtOrAfterThemOnce) {
  const Kernel refuse = kernel("refuse");
  std::latch reported(1);
  const auto worker = [&](int code) {
    std::promise<void> launched;
    const std::future<void> ready = launched.get_future();
    auto result = std::async(std::launch::async, [&, code, done = std::move(launched)]() mutable {
      refuse.launch({}, code);
      done.set_value();
      reported.wait();
      const bool threw = throws(ErrorCode::kernel_failed, [&] { exec.wait(); }, {"code 3"});
      exec.wait();
      return threw;
    });
    ready.wait();
    return result;
  };
  auto before = worker(0);
  auto culprit = worker(3);
  auto after = worker(0);
  EXPECT_ERROR(kernel_failed, exec.wait(), "code 3");
  auto recovered = worker(0);
  reported.count_down();
  EXPECT_FALSE(before.get());
  EXPECT_TRUE(culprit.get());
  EXPECT_TRUE(after.get());
  EXPECT_FALSE(recovered.get());
  exec.wait();
}

TEST_P(Failures, OnlyMarksAfterThemThrow) {
  const LogCapture log;
  const Tensor x = exec.zeros<int>({1});
  kernel("say").launch({}, 1);
  const Mark before = exec.mark();
  kernel("refuse").launch({}, 1);
  const Mark after = exec.mark();
  before.wait();
  EXPECT_EQ(log.prints, Texts{"value 1"});
  x.fill(5);  // Reading the print must not have cleared the failure.
  EXPECT_ERROR(kernel_failed, after.wait_for(std::chrono::nanoseconds::max()), "code 1");
  after.wait();
  EXPECT_EQ(x.item<int>(), 0);
  std::jthread([&] { EXPECT_ERROR(kernel_failed, after.poll(), "code 1"); }).join();
}

TEST_P(Failures, CrossToExecutorsThatFollow) {
  const Executor second = open();
  const Executor third = open();
  const Mark clean = exec.mark();
  kernel("refuse").launch({}, 4);
  second.follow(clean);
  second.wait();
  second.follow(exec.mark());
  third.follow(second.mark());
  EXPECT_ERROR(kernel_failed, third.wait(), "code 4");
  EXPECT_ERROR(kernel_failed, second.wait(), "code 4");
  EXPECT_ERROR(kernel_failed, exec.wait(), "code 4");
  for (const Executor& each : {exec, second, third}) each.wait();
}

TEST_P(Failures, CrossFromAnExecutorThatIsGone) {
  const LogCapture log;
  {
    const Executor leader = open();
    test_kernels(leader).kernel("refuse").launch({}, 4);
    exec.follow(leader.mark());
  }
  EXPECT_ERROR(kernel_failed, exec.wait(), "code 4");
  EXPECT_EQ(log.warnings, Texts{});
}

TEST_P(Failures, ThatNobodyWaitedForAreLogged) {
  const LogCapture log;
  {
    const Module module = test_kernels(open());
    module.kernel("say").launch({}, 1);
    module.kernel("refuse").launch({}, 8);
  }
  EXPECT_EQ(log.prints, Texts{"value 1"});
  ASSERT_EQ(log.warnings.size(), 1U);
  EXPECT_NE(log.warnings[0].find("code 8"), std::string::npos);
}

TEST_P(Prints, ArriveInOrderAndTheOverflowIsCounted) {
  ExecutorOptions config;
  config.print_buffer_bytes = 40;
  const Executor small = open(config);
  const Kernel say = test_kernels(small).kernel("say");
  const LogCapture log;
  for (int value = 0; value < 5; ++value) say.launch({}, value);
  small.wait();
  say.launch({}, 9);
  small.wait();
  small.wait();
  EXPECT_EQ(log.prints, (Texts{"value 0", "value 1", "value 9"}));
  ASSERT_EQ(log.warnings.size(), 1U);
  EXPECT_NE(log.warnings[0].find("48 of 80 bytes"), std::string::npos) << log.warnings[0];
}

TEST_P(Prints, ReachALoggerThatUsesTheExecutor) {
  const Kernel say = kernel("say");
  Texts seen;
  const Logger earlier = set_logger([&](LogLevel level, std::string_view text) {
    if (level != LogLevel::print) return;
    seen.emplace_back(text);
    if (seen.size() == 1) say.launch({}, 3);
    exec.wait();
  });
  say.launch({}, 1);
  say.launch({}, 2);
  exec.wait();
  set_logger(earlier);
  EXPECT_EQ(seen, (Texts{"value 1", "value 2", "value 3"}));
}

TEST(Marks, AreNotReachedWhileTheDeviceIsBusy) {
  const auto device = std::make_shared<RemoteLikeDevice>();
  const Executor exec(device);
  const Tensor x = exec.zeros<int>({1});
  device->hold();
  x.fill(3);
  Ints value{0};
  const Mark mark = x.copy_to_async(value);
  EXPECT_FALSE(mark.poll());
  EXPECT_FALSE(mark.wait_for(std::chrono::milliseconds(1)));
  device->resume();
  EXPECT_TRUE(mark.poll());
  EXPECT_EQ(value[0], 3);
}

}  // namespace
}  // namespace kiln::test
