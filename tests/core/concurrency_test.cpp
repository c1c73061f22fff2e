#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "tests/core/remote_like_device.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Threads);

void on_eight_threads(const std::function<void(int)>& body) {
  std::latch start(8);
  std::vector<std::jthread> threads(8);
  for (int index = 0; index < 8; ++index) {
    threads[index] = std::jthread([&, index] {
      start.arrive_and_wait();
      body(index);
    });
  }
}

TEST_P(Threads, EightCompileAndLaunchOnOneExecutor) {
  const Module shared = test_kernels(exec);
  const Tensor common = exec.zeros<int>({64});
  on_eight_threads([&](int index) {
    const Module own = exec.compile(
        "#include <kiln/kernel.hpp>\n"
        "KILN_KERNEL void bump(kiln::Index<1> i, kiln::View<int> x) { x[i] += AMOUNT; }",
        {.defines = {"AMOUNT=" + std::to_string(index)}});
    for (int round = 0; round < 50; ++round) {
      const Tensor x = exec.upload(Ints(100, round));
      own.kernel("bump").launch({100}, x);
      shared.kernel("add").launch({64}, common, 1);
      ASSERT_EQ(x.to_vector<int>(), Ints(100, round + index));
    }
  });
  EXPECT_EQ(common.to_vector<int>(), Ints(64, 400));
}

TEST_P(Threads, AWaitThatReturnsMeansTheThreadsWorkRan) {
  const Kernel add = kernel("add");
  const Kernel refuse = kernel("refuse");
  const LogCapture quiet;
  on_eight_threads([&](int index) {
    for (int round = 0; round < 100; ++round) {
      const bool fails = (round + index) % 10 == 0;
      const Tensor x = exec.zeros<int>({1});
      refuse.launch({}, fails ? 1 : 0);
      add.launch({1}, x, 1);
      try {
        ASSERT_EQ(x.item<int>(), 1);
        ASSERT_FALSE(fails);
      } catch (const KernelError& error) {
        ASSERT_EQ(error.kernel(), "refuse");
      }
    }
  });
  exec.wait();
}

TEST_P(Threads, PrintsAreNeitherLostNorReordered) {
  const Kernel say = kernel("say");
  const LogCapture log;
  on_eight_threads([&](int index) {
    for (int round = 0; round < 50; ++round) {
      say.launch({}, (100 * index) + round);
      exec.wait();
    }
  });
  Ints next(8);
  for (const std::string& print : log.prints) {
    const int value = std::stoi(print.substr(6));
    ASSERT_EQ(value % 100, next[value / 100]++);
  }
  EXPECT_EQ(next, Ints(8, 50));
}

TEST_P(Threads, ExecutorsComeAndGoBesideOneThatWorks) {
  const Tensor x = exec.zeros<int>({1});
  const Kernel add = kernel("add");
  on_eight_threads([&](int index) {
    const Tensor own = open().zeros<int>({1});
    own.fill(index);
    add.launch({1}, x, own.item<int>());
  });
  EXPECT_EQ(x.item<int>(), 28);
}

TEST_P(Threads, ASecondExecutorIsASecondStream) {
  const Executor second = open();
  const Tensor here = exec.zeros<int>({1 << 18});
  const Tensor there = second.from_dlpack(here.to_dlpack());
  const Kernel add_there = test_kernels(second).kernel("add");
  for (int round = 0; round < 10; ++round) {
    kernel("add").launch(here.shape(), here, 1);
    second.follow(exec.mark());
    add_there.launch(there.shape(), there, 10);
    exec.follow(second.mark());
  }
  EXPECT_TRUE(here.to_vector<int>() == Ints(1 << 18, 110));
}

TEST(Waits, DoNotKeepOtherThreadsFromLaunching) {
  const auto device = std::make_shared<RemoteLikeDevice>();
  const Executor exec(device);
  const Tensor x = exec.zeros<int>({1});
  device->hold(/*strict=*/true);
  const std::jthread waiter([&] { exec.wait(); });
  device->await_blocked_wait();
  x.fill(6);
  device->resume();
  EXPECT_EQ(x.item<int>(), 6);
}

TEST(Fork, AChildUsesAnExecutorThatAnotherThreadWasUsing) {
  const Executor exec("cpu");
  const Kernel add = test_kernels(exec).kernel("add");
  const Tensor x = exec.zeros<int>({1 << 18});
  add.launch(x.shape(), x, 1);
  const std::jthread busy([&](const std::stop_token& stop) {
    const Tensor y = exec.zeros<int>({1 << 18});
    while (!stop.stop_requested()) {
      add.launch(y.shape(), y, 1);
      exec.wait();
    }
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      add.launch(x.shape(), x, 2);
      _exit(x.to_vector<int>() == Ints(1 << 18, 3) ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
  EXPECT_EQ(x.select(0, 0).item<int>(), 1);
}

// A compile is logged before its locks are released, so all eight meet only if they share none.
TEST_P(Threads, EightFirstCompilesOverlapAndAllRun) {
  const Executor cold = open({.cache = {.enabled = false}});
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(200);
  const Logger earlier = set_logger([&](LogLevel /*level*/, std::string_view text) {
    if (!text.starts_with("compiled bump (")) return;
    ++arrived;
    while (arrived < 8 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (arrived == 8) ++met;
  });
  on_eight_threads([&](int index) {
    const Module own = cold.compile(
        "#include <kiln/kernel.hpp>\n"
        "KILN_KERNEL void bump(kiln::Index<1> i, kiln::View<int> x) { x[i] += AMOUNT; }",
        {.defines = {"AMOUNT=" + std::to_string(index)}});
    const Tensor x = cold.upload(Ints(100, 1));
    own.kernel("bump").launch({100}, x);
    EXPECT_EQ(x.to_vector<int>(), Ints(100, 1 + index));
  });
  set_logger(earlier);
  EXPECT_EQ(met, 8);
}

}  // namespace
}  // namespace kiln::test
