#include <algorithm>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

std::ptrdiff_t compiles(const Executor& exec) {
  return std::ranges::count(exec.profile().events, ProfileEventKind::compile, &ProfileEvent::kind);
}

TEST(Variants, ValuesABAGiveTwoCompiles) {
  const Executor exec("cpu");
  const Kernel add = test_kernels(exec).kernel("add_const");
  const Tensor x = exec.zeros<int>({2});
  exec.start_profiling();
  for (const int amount : {1, -10, 1}) add.launch({2}, x, amount);
  EXPECT_EQ(x.to_vector<int>(), (Ints{-8, -8}));
  EXPECT_EQ(compiles(exec), 2);
}

TEST(Variants, PastTheCapDropValuesAndThenEverything) {
  ExecutorOptions config;
  config.max_variants = 2;
  const Executor exec("cpu", config);
  const Kernel add = test_kernels(exec).kernel("add_const");
  const Tensor x = exec.zeros<int>({4});
  exec.start_profiling();
  for (int amount = 1; amount <= 10; ++amount) add.launch({4}, x, amount);
  EXPECT_EQ(compiles(exec), 3);
  for (int amount = 1; amount <= 3; ++amount) add.launch({2}, x.slice(0, 0, 4, 2), amount);
  EXPECT_EQ(compiles(exec), 4);
  EXPECT_EQ(x.to_vector<int>(), (Ints{61, 55, 61, 55}));
}

TEST(Variants, OverlappingArgumentsGetCodeThatAllowsIt) {
  const Executor exec("cpu");
  const Kernel store_twice = test_kernels(exec).kernel("store_twice");
  Ints host(4);
  const Tensor all = exec.wrap(host.data(), {4});
  const Tensor seen = exec.zeros<int>({1});
  exec.start_profiling();
  store_twice.launch({}, all.slice(0, 0, 2), all.slice(0, 2, 4), seen);
  EXPECT_EQ(seen.item<int>(), 1);
  store_twice.launch({}, all.slice(0, 2, 4), all.slice(0, 0, 2), seen);
  EXPECT_EQ(compiles(exec), 1);
  store_twice.launch({}, all.slice(0, 1, 3), exec.wrap(&host[1], {1}), seen);
  EXPECT_EQ(seen.item<int>(), 2);
  EXPECT_EQ(compiles(exec), 2);
}

TEST(Jit, FillsTheHostsVectors) {
  const Executor exec("cpu");
  const Kernel axpy = test_kernels(exec).kernel("axpy");
  axpy.launch({4096}, exec.zeros<float>({4096}), exec.zeros<float>({4096}), 2.0F);
  const bool has_avx2 = std::ranges::count(exec.info().targets, "x86-64-v3") != 0;
  EXPECT_GE(axpy.entries().back().lanes, has_avx2 ? 8 : 4);
}

}  // namespace
}  // namespace kiln::test
