#include <gtest/gtest.h>

#include <cstdlib>
#include <kiln/kiln.hpp>
#include <new>
#include <string>

namespace {

thread_local std::size_t allocations = 0;

template <class Action>
std::size_t allocations_once_warm(const kiln::Executor& exec, const Action& action) {
  action();
  exec.wait();
  const std::size_t before = allocations;
  for (int round = 0; round < 2000; ++round) action();
  return allocations - before;
}

TEST(SteadyState, LaunchesReplaysAndWaitsAllocateNothing) {
  const kiln::Executor exec("cpu");
  const kiln::Module module = exec.compile_file(KILN_CORE_TEST_DIR "/kernels.cpp");
  std::vector<float> host(64);
  const kiln::Tensor foreign = exec.wrap(host.data(), {64});
  const kiln::Tensor x = exec.zeros<float>({64});
  const kiln::Tensor large = exec.zeros<int>({1 << 16});
  const auto launches = [&] {
    module.kernel("axpy").launch({32}, foreign.slice(0, 0, 64, 2), x, 2.0);
    module.kernel("step").launch({64}, kiln::pack(foreign, kiln::pack(x, x), 0.5F));
    module.kernel("add_const").launch(large.shape(), large, 3);
    module.kernel("echo< std::uint16_t >").launch({}, 1);
    x.fill(1);
    foreign.copy_from(x);
  };
  const kiln::Recording step = exec.record(launches);

  EXPECT_EQ(allocations_once_warm(exec, launches), 0U);
  EXPECT_EQ(allocations_once_warm(exec, [&] { step.replay(); }), 0U);
  EXPECT_EQ(allocations_once_warm(exec, [&] { exec.wait(); }), 0U);
  EXPECT_GE(allocations_once_warm(exec, [&] { exec.empty<int>({1}); }), 2000U)
      << "the library's allocations are not being counted";
  exec.wait();
}

TEST(SteadyState, PackedCallsAllocateNothing) {
  const kiln::Executor exec("cpu");
  const kiln::Tensor x = exec.zeros<float>({64});
  const std::string text(100, 'a');
  const kiln::Function trivial = [](int a, double b, std::string_view c, const kiln::Tensor& d,
                                    kiln::DataType e) {
    return a + b + static_cast<double>(c.size() + d.size_bytes() + e.size);
  };
  EXPECT_EQ(allocations_once_warm(exec, [&] { trivial(1, 2.0, text, x, x.dtype()); }), 0U);

  const kiln::Module module = exec.compile_file(KILN_CORE_TEST_DIR "/kernels.cpp");
  const kiln::Function step = module.function("step");
  EXPECT_EQ(allocations_once_warm(exec, [&] { step(x, x, x, 0.5); }), 0U);
}

}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes == 0 ? 1 : bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
