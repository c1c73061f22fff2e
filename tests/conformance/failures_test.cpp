#include <algorithm>
#include <limits>

#include "tests/conformance/failure.hpp"
#include "tests/conformance/fixture.hpp"
#include "tests/conformance/kernels/types.hpp"

namespace kiln::test {
namespace {

class Failures : public Conformance {
 protected:
  Failures() : Conformance("failures") {}

  KernelError next_failure() const {
    return failure_of([&] { exec.wait(); });
  }

  void expect_failure(const std::string& line, const Shape& item, const std::string& reason) const {
    const KernelError error = next_failure();
    EXPECT_EQ(error.line(), line_of("failures", line)) << error.what();
    EXPECT_EQ(error.item(), item) << error.what();
    EXPECT_EQ(error.reason(), reason);
  }

  template <class T>
  void check_division(T x, T y, const std::string& reason) {
    for (const bool modulo : {false, true}) {
      const Tensor xs = exec.upload(std::vector<T>(100, x));
      const Tensor ys = exec.upload(tabulate(100, [&](int i) { return i == 37 ? y : 1; }));
      kernel(instance<T>("divide")).launch({100}, xs, ys, modulo);
      expect_failure("divide", {37}, reason);
      EXPECT_EQ(xs.to_vector<T>()[37], x);
    }
  }
};

TEST_F(Failures, AWildIndexNamesFileLineItemViewAndExtent) {
  using Cell = Vec<std::int64_t, 2>;
  const Tensor grid = exec.zeros<int>({256, 8});
  const auto poke = [&](const Cell& wild) {
    kernel("poke").launch(
        {40}, grid, exec.upload(tabulate(40, [&](int i) { return i == 17 ? wild : Cell{i, 0}; })));
  };
  poke({300, 0});
  const KernelError error = next_failure();
  EXPECT_EQ(error.code(), ErrorCode::kernel_failed);
  EXPECT_EQ(error.kernel(), "poke");
  EXPECT_TRUE(std::string(error.what())
                  .ends_with("failures.cpp:" + std::to_string(line_of("failures", "poke")) +
                             ": in poke at [17]: index 300 is outside axis 0 of 'grid' (256)"))
      << error.what();
  poke({0, -1});
  expect_failure("poke", {17}, "index -1 is outside axis 1 of 'grid' (8)");
  poke({std::int64_t{1} << 40U, 0});
  expect_failure("poke", {17}, "index 1099511627776 is outside axis 0 of 'grid' (256)");
  poke({255, 7});
  EXPECT_EQ(grid.to_vector<int>().back(), 1);
}

TEST_F(Failures, AnOverrunDamagesNothing) {
  const int n = items();
  const Tensor x = exec.zeros<int>({n + 64});
  kernel("overrun").launch({n + 64}, x.slice(0, 0, n));
  const KernelError error = next_failure();
  EXPECT_GE(error.item()[0], n);
  EXPECT_EQ(error.reason(), "index " + std::to_string(error.item()[0]) +
                                " is outside axis 0 of 'x' (" + std::to_string(n) + ")");
  EXPECT_EQ(x.slice(0, n, n + 64).to_vector<int>(), std::vector<int>(64));
}

TEST_F(Failures, AViewKeepsItsNameInsideHelpers) {
  const auto pair = pack(exec.zeros<int>({2}), exec.zeros<int>({0}));
  kernel("choose").launch({}, pair, true, 2);
  expect_failure("peek", {}, "index 2 is outside axis 0 of 'pair.left' (2)");
  EXPECT_EQ(failure_of([&] { kernel("choose").call<int>(pair, false, 0); }).reason(),
            "index 0 is outside axis 0 of 'pair.right' (0)");
}

TEST_F(Failures, VecMatAndArraySubscriptsAreChecked) {
  kernel("subscript").launch({}, -1, 0, 0, 0);
  expect_failure("subscript", {}, "index -1 is outside a Vec of 3");
  kernel("subscript").launch({}, 0, 2, 0, 0);
  expect_failure("subscript", {}, "row 2 is outside a Mat of 2 rows");
  kernel("subscript").launch({}, 0, 0, 3, 0);
  expect_failure("subscript", {}, "column 3 is outside a Mat of 3 columns");
  kernel("subscript").launch({}, 0, 0, 0, 2);
  expect_failure("subscript", {}, "index 2 is outside an array of 2");
  EXPECT_EQ(kernel("subscript").call<int>(2, 1, 2, 1), 263);
}

TEST_F(Failures, AnAssertEndsItsItemAndKeepsEarlierStores) {
  const int n = items();
  for (const Build build : {Build::standard, Build::unchecked}) {
    for (const int bad : {0, n / 2, n - 1}) {
      const Tensor before = exec.zeros<int>({n});
      const Tensor after = exec.zeros<int>({n});
      load_kernels(exec, "failures", build).kernel("guarded").launch({n}, before, after, bad);
      expect_failure("guarded", {bad}, "item " + std::to_string(bad) + " is bad");
      EXPECT_EQ(before.select(0, bad).item<int>(), 1);
      EXPECT_EQ(after.select(0, bad).item<int>(), 0);
    }
  }
}

TEST_F(Failures, AnAssertAloneReportsItsCondition) {
  kernel("bare").launch({}, 3);
  expect_failure("bare", {}, "assertion failed: count % 2 == int{}");
}

TEST_F(Failures, AnAssertCarriesEveryKindOfValue) {
  kernel("verbose").launch(Range({0, 0, -3, 0}, {2, 3, 0, 5}), Vec{0.1F, 2.0F},
                           Mat<double, 2>{1, 2, 3, 4.125}, sample::Material::snow);
  expect_failure(
      "verbose", {1, 2, -1, 4},
      "[1, 2, -1, 4] [0.1, 2] [[1.00, 2.00], [3.00, 4.12]] 2 true 0xffffffffffffffff {}");
}

TEST_F(Failures, IntegerDivisionIsGuarded) {
  const std::string by_zero = "integer division by zero";
  const std::string overflow = "integer division overflows: the lowest value was divided by -1";
  check_division<std::int32_t>(5, 0, by_zero);
  check_division<std::uint32_t>(5, 0, by_zero);
  check_division<std::int64_t>(5, 0, by_zero);
  check_division<std::int32_t>(std::numeric_limits<std::int32_t>::min(), -1, overflow);
  check_division<std::int64_t>(std::numeric_limits<std::int64_t>::min(), -1, overflow);
  kernel("divide_by_const").launch({}, 5, 0);
  expect_failure("divide_by_const", {}, by_zero);
  EXPECT_EQ(kernel("divide_by_const").call<int>(-7, 2), -3);
}

TEST_F(Failures, LaterLaunchesDoNothingUntilTheWait) {
  const Tensor x = exec.zeros<int>({4});
  kernel("increment").launch({4}, x);
  kernel("bare").launch({}, 1);
  kernel("increment").launch({4}, x);
  kernel("overrun").launch({5}, x);
  EXPECT_EQ(failure_of([&] { x.to_vector<int>(); }).kernel(), "bare");
  EXPECT_EQ(x.to_vector<int>(), std::vector(4, 1));
  kernel("increment").launch({4}, x);
  EXPECT_EQ(x.to_vector<int>(), std::vector(4, 2));
}

TEST_F(Failures, TheRestOfAReplayDoesNothing) {
  const Tensor x = exec.zeros<int>({4});
  const Recording step = exec.record([&] {
    kernel("increment").launch({4}, x);
    kernel("bare").launch({}, 1);
    kernel("increment").launch({4}, x);
  });
  for (int round = 1; round <= 2; ++round) {
    step.replay();
    step.replay();
    EXPECT_EQ(failure_of([&] { exec.mark().wait(); }).kernel(), "bare");
    EXPECT_EQ(x.to_vector<int>(), std::vector(4, round));
  }
}

class Prints : public Failures {
 protected:
  void TearDown() override { set_logger(previous_); }

  std::vector<std::string> lines;
  std::vector<std::string> warnings;

 private:
  Logger previous_ = set_logger([this](LogLevel level, std::string_view text) {
    if (level == LogLevel::print) lines.emplace_back(text);
    if (level == LogLevel::warning) warnings.emplace_back(text);
  });
};

TEST_F(Prints, ArriveOnceInOrderAtTheNextWait) {
  kernel("greet").launch({}, scalar(2.5));
  exec.wait();
  exec.wait();
  EXPECT_EQ(lines, (std::vector<std::string>{"hello", "2.5 0.1 -3 true"}));
}

TEST_F(Prints, OfManyItemsStayWhole) {
  const int n = items();
  kernel("chatter").launch({n}, 100, -1);
  exec.wait();
  auto expected = tabulate((n + 99) / 100, [](int k) {
    return "item " + std::to_string(100 * k) + " has [" + std::to_string(100 * k) + ".0, 0.5]";
  });
  std::sort(expected.begin(), expected.end());
  std::sort(lines.begin(), lines.end());
  EXPECT_EQ(lines, expected);
}

TEST_F(Prints, BeforeAFailureArrive) {
  kernel("chatter").launch({1}, 1, 0);
  EXPECT_EQ(next_failure().reason(), "assertion failed: i != bad");
  EXPECT_EQ(lines, std::vector<std::string>{"item 0 has [0.0, 0.5]"});
}

TEST_F(Prints, PastTheBufferAreDroppedWithAWarning) {
  ExecutorOptions config;
  config.print_buffer_bytes = 1024;
  const Executor small(exec.info().id, config);
  const Kernel chatter = load_kernels(small, "failures").kernel("chatter");
  chatter.launch({300}, 1, -1);
  small.wait();
  EXPECT_EQ(lines.size(), 1024U / 32);
  EXPECT_EQ(warnings.size(), 1U);
  chatter.launch({1}, 1, -1);
  small.wait();
  EXPECT_EQ(lines.size(), 1024U / 32 + 1);
}

}  // namespace
}  // namespace kiln::test
