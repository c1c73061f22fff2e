#include <thread>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Recordings);

TEST_P(Recordings, RunOnlyWhenReplayedWithScalarsCapturedByValue) {
  const Tensor x = exec.zeros<int>({2});
  const Tensor changing = exec.zeros<int>({});
  int fixed = 1;
  const Recording step = exec.record([&] {
    kernel("add").launch({2}, x, fixed);
    kernel("add_from").launch({2}, x, changing);
  });
  fixed = 1000;
  EXPECT_EQ(step.size(), 2U);
  EXPECT_EQ(x.to_vector<int>(), (Ints{0, 0}));
  step.replay();
  changing.fill(10);
  step.replay();
  EXPECT_EQ(x.to_vector<int>(), (Ints{12, 12}));
}

TEST_P(Recordings, KeepTensorsAndCodeAndRepeatInitialisation) {
  const Tensor out = exec.zeros<int>({4});
  Recording step = exec.record([&] {
    const Kernel add = test_kernels(exec).kernel("add");
    const Tensor zeros = exec.zeros<int>({1});
    const Tensor uploaded = exec.upload(Ints{20});
    add.launch({1}, zeros, 1);
    add.launch({1}, uploaded, 2);
    out.slice(0, 0, 1).copy_from(zeros);
    out.slice(0, 1, 2).copy_from(uploaded);
    out.slice(0, 2, 4).copy_from(Ints{3, 4});
  });
  EXPECT_EQ(out.to_vector<int>(), Ints(4));
  for (int round = 0; round < 2; ++round) {
    exec.upload(Ints(64, -1));
    out.fill(0);
    step.replay();
  }
  step = {};
  EXPECT_EQ(out.to_vector<int>(), (Ints{1, 22, 3, 4}));
  EXPECT_EQ(exec.memory_stats().allocations, 1U);
}

TEST_P(Recordings, RefuseToWait) {
  const Tensor x = exec.zeros<int>({1});
  const Mark mark = exec.mark();
  const Tensor far = open().zeros<int>({1});
  const std::vector<std::function<void()>> waits{
      [&] { exec.wait(); },       [&] { x.item<int>(); },
      [&] { mark.poll(); },       [&] { exec.mark(); },
      [&] { exec.follow(mark); }, [&] { x.copy_from(far); },
      [&] { far.copy_from(x); },  [&] { kernel("echo<float>").call<float>(1); }};
  for (const auto& wait : waits) EXPECT_ERROR(invalid_state, exec.record(wait), "inside record()");
  x.fill(2);
  EXPECT_EQ(x.item<int>(), 2);
}

TEST_P(Recordings, ListOnlyTheirOwnThreadAndExecutor) {
  const Tensor x = exec.zeros<int>({1});
  const Tensor far = open().zeros<int>({1});
  const Recording nothing = exec.record([&] {
    std::jthread([&] { x.fill(1); }).join();
    far.fill(2);
    EXPECT_EQ(far.item<int>(), 2);
  });
  nothing.replay();
  EXPECT_EQ(nothing.size(), 0U);
  EXPECT_EQ(x.item<int>(), 1);
}

TEST_P(Recordings, Nest) {
  const Tensor x = exec.zeros<int>({1});
  const Recording thrice = exec.record([&] {
    const Recording once = exec.record([&] { kernel("add").launch({1}, x, 1); });
    for (int i = 0; i < 3; ++i) once.replay();
  });
  thrice.replay();
  thrice.replay();
  EXPECT_EQ(x.item<int>(), 6);
}

TEST_P(Recordings, StopAtAFailureAndBlameOnlyLaterWork) {
  const Tensor x = exec.zeros<int>({1});
  const Tensor flag = exec.upload(Ints{1}, {});
  const Recording step = exec.record([&] {
    kernel("add").launch({1}, x, 1);
    kernel("require").launch({}, flag, 7);
    x.fill(50);
  });
  step.replay();
  exec.wait();
  flag.fill(0);
  std::jthread([&] {
    step.replay();
    step.replay();
    EXPECT_ERROR(kernel_failed, exec.wait(), "in require", "code 7");
  }).join();
  EXPECT_EQ(x.item<int>(), 51);
}

}  // namespace
}  // namespace kiln::test
