// Kernels called as packed functions.
#include <cstring>
#include <kiln/kernel/vec.hpp>

#include "tests/core/shared_types.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(PackedKernels);

TEST_P(PackedKernels, TheRangeIsTheFirstWritableViewsShapeUnlessBound) {
  const Tensor y = exec.zeros<float>({3});
  const Tensor x = exec.upload(Floats{1, 2, 3, 4});
  test_kernels(exec).function("axpy")(y, x, 2);
  kernel("axpy").function(Range({1}, {2}))(y, x, 0.5);
  EXPECT_EQ(y.to_vector<float>(), (Floats{2, 5, 6}));

  const Tensor grid = exec.zeros<std::int64_t>({2, 2});
  kernel("number").function()(grid, 0);
  EXPECT_EQ(grid.to_vector<std::int64_t>(), (std::vector<std::int64_t>{0, 1, 10, 11}));

  const Tensor points = exec.upload(std::vector(2, Vec(1.0F, 2.0F, 3.0F)));
  EXPECT_ERROR(invalid_argument, kernel("total").function()(points, y), "needs a range",
               "no writable view");
  kernel("total").function({2})(points, y);
  EXPECT_EQ(y.to_vector<float>(), (Floats{4, 9, 12}));
}

TEST_P(PackedKernels, RunOverAFieldsActiveCells) {
  const Module module = exec.compile(R"(#include <kiln/kernel.hpp>
    KILN_KERNEL void count(kiln::Index<1> i, kiln::Field<const int> f, kiln::Sum<int> n) { n += f[i] + 1; })");
  const SparseField field = exec.field<int>(Layout(1).pointer(4).dense(2));
  const Function count = module.kernel("count").function(field.active());
  field.copy_from(exec.upload(Ints{10}));
  const Tensor total = exec.zeros<int>({});
  count(field, total);
  EXPECT_EQ(total.item<int>(), 12);
}

TEST_P(PackedKernels, TakeMembersAndBytesAndReturnValues) {
  const Tensor x = exec.zeros<float>({2});
  kernel("step").function()(x, exec.upload(Floats{1, 2}), exec.upload(Floats{3, 4}), 0.5);
  EXPECT_EQ(x.to_vector<float>(), (Floats{2, 3}));
  EXPECT_EQ(kernel("echo<int8_t>").function()(-5).as<int>(), -5);
  EXPECT_EQ(kernel("echo<float>").function()(3).as<float>(), 3);
  EXPECT_EQ(kernel("echo<uint64_t>").function()(UINT64_MAX).as<std::uint64_t>(), UINT64_MAX);
  EXPECT_TRUE(kernel("echo<bool>").function()(true).as<bool>());

  const Value doubled = kernel("double_pair").function()(Value::bytes_of(Pair{3, 0.25}));
  Pair pair{};
  ASSERT_EQ(doubled.as<Bytes>().size(), sizeof pair);
  std::memcpy(&pair, doubled.as<Bytes>().data(), sizeof pair);
  EXPECT_EQ(pair.count, 6);
  EXPECT_EQ(pair.weight, 0.5);
}

TEST_P(PackedKernels, ErrorsNameTheParameter) {
  const Tensor x = exec.zeros<float>({2});
  const Function step = kernel("step").function();
  EXPECT_ERROR(invalid_argument, step(x), "takes 4 arguments");
  EXPECT_ERROR(invalid_argument, step(x, x, "x", 1), "'state.forces[1]'", "the string 'x'");
  EXPECT_ERROR(invalid_argument, step(1, x, x, 1), "'state.x'", "the integer 1");
  EXPECT_ERROR(invalid_argument, step(exec.zeros<float>({}), x, x, 1), "'state.x'", "float32[]");
  EXPECT_ERROR(invalid_argument, kernel("double_pair").function()(Value::bytes_of('a')), "'pair'",
               "1 bytes");
  EXPECT_ERROR(not_found, test_kernels(exec).function("absent"), "no function 'absent'", "axpy");
}

TEST_P(PackedKernels, TheTimerWaitsForTheDevice) {
  EXPECT_ERROR(kernel_failed, TimeEvaluator(exec, kernel("refuse").function())(7), "code 7");
  const LogCapture log;
  TimeEvaluator(exec, kernel("say").function(), {.number = 2, .repeat = 2})(1);
  EXPECT_EQ(log.prints.size(), 5U);
}

}  // namespace
}  // namespace kiln::test
