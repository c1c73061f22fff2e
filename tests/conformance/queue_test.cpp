// Fills, copies, recordings and marks.
#include <chrono>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"

namespace kiln::test {
namespace {

class Queue : public Conformance {
 protected:
  Queue() : Conformance("queue") {}

  // The slices start off alignment, and have guards on both sides.
  template <class T>
  void check_fill(const T& value) {
    for (const int n : {0, 1, 5, items()}) {
      for (const int step : {1, 3}) {
        const Tensor x = exec.zeros<T>({n + 2});
        x.slice(0, 1, n + 1, step).fill(value);
        const auto expected = [&](int i) {
          return i >= 1 && i <= n && (i - 1) % step == 0 ? value : T{};
        };
        ASSERT_TRUE(x.to_vector<T>() == tabulate(n + 2, expected))
            << n << " of " << sizeof(T) << " bytes, step " << step;
      }
    }
  }
};

TEST_F(Queue, FillsCoverExactlyTheirElements) {
  check_fill(true);
  check_fill(std::int8_t{-2});
  check_fill(std::uint16_t{0x1234});
  check_fill(1.5F);
  check_fill(std::int64_t{0x0102030405060708});
  check_fill(Vec<float, 3>{1, 2, 3});
}

TEST_F(Queue, FillsTakeStructs) {
  const Tensor x = exec.empty<sample::Summary>({items(1000)});
  x.fill(sample::Summary{-1, 2.5, {3, 4}});
  for (const sample::Summary& s : x.to_vector<sample::Summary>()) {
    ASSERT_TRUE(s.sign == -1 && s.total == 2.5 && s.ends == (Vec{3, 4}));
  }
}

TEST_F(Queue, ZerosClearReusedMemory) {
  const int n = items();
  exec.empty<int>({n}).fill(-1);
  EXPECT_EQ(exec.zeros<int>({n}).to_vector<int>(), std::vector<int>(n));
}

TEST_F(Queue, CopiesFollowStridesOnBothSides) {
  const int n = items(1000);
  const Tensor source = exec.upload(iota(3 * n), {3, n});
  const Tensor target = exec.zeros<int>({n, 3});
  target.slice(1, 2, -1, -1).copy_from(source.transpose());
  EXPECT_EQ(target.to_vector<int>(),
            tabulate(3 * n, [&](int i) { return (2 - i % 3) * n + i / 3; }));
  target.select(1, 1).copy_from(iota(n));
  EXPECT_EQ(target.transpose().to_vector<int>(),
            tabulate(3 * n, [&](int i) { return i < n ? 2 * n + i : i % n; }));
}

TEST_F(Queue, OverlappingCopiesReadBeforeTheyWrite) {
  const int n = items();
  const Tensor x = exec.upload(iota(n));
  x.slice(0, 1, n).copy_from(x.slice(0, 0, n - 1));
  x.copy_from(x.slice(0, n - 1, -1, -1));
  EXPECT_EQ(x.to_vector<int>(), tabulate(n, [&](int i) { return std::max(n - 2 - i, 0); }));
}

TEST_F(Queue, CommandsRunInOrder) {
  const int n = items();
  const Tensor x = exec.zeros<int>({n});
  const Tensor digit = scalar(1);
  std::vector<int> midway(n);
  kernel("append_digit").launch({n}, x, digit);
  digit.fill(2);
  kernel("append_digit").launch({n}, x, digit);
  const Mark read = x.copy_to_async(midway);
  digit.copy_from(std::vector{3});
  kernel("append_digit").launch({n}, x, digit);
  EXPECT_EQ(x.to_vector<int>(), std::vector(n, 123));
  EXPECT_TRUE(read.poll());
  EXPECT_EQ(midway, std::vector(n, 12));
}

TEST_F(Queue, ARecordingRunsOnlyWhenReplayed) {
  const int n = items();
  const Tensor x = exec.zeros<int>({n});
  const Tensor digit = scalar(0);
  const Tensor total = scalar(-1);
  const Tensor kept = scalar(-1);
  const Recording step = exec.record([&] {
    total.fill(0);
    kernel("append_digit").launch({n}, x, digit);
    kernel("add_up").launch({n}, x, total);
    kept.copy_from(total);
  });
  EXPECT_EQ(total.item<int>(), -1);
  for (const int next : {4, 0, 7}) {
    digit.fill(next);
    step.replay();
  }
  EXPECT_EQ(kept.item<int>(), 407 * n);
}

TEST_F(Queue, ARecordingKeepsItsTensorsAlive) {
  const Tensor x = exec.zeros<int>({1});
  Tensor digit = scalar(5);
  const Recording step = exec.record([&] { kernel("append_digit").launch({1}, x, digit); });
  digit = Tensor();
  const Tensor successor = scalar(9);
  step.replay();
  EXPECT_EQ(x.item<int>(), 5);
}

TEST_F(Queue, MarksOrderTwoExecutors) {
  const int n = items();
  const Executor second(exec.info().id);
  const Tensor x = exec.zeros<int>({n});
  kernel("append_digit").launch({n}, x, scalar(6));
  const Mark done = exec.mark();
  second.follow(done);
  second.wait();
  EXPECT_TRUE(done.poll());
  EXPECT_TRUE(done.wait_for(std::chrono::seconds(60)));
  const Tensor copy = second.empty<int>({n});
  copy.copy_from(x);
  EXPECT_EQ(copy.to_vector<int>(), std::vector(n, 6));
}

}  // namespace
}  // namespace kiln::test
