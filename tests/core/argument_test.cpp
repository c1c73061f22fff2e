#include <limits>

#include "tests/core/shared_types.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Arguments);

constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();

TEST_P(Arguments, NumbersConvertOnlyWhenTheyFit) {
  const Kernel int8 = kernel("echo<int8_t>");
  EXPECT_EQ(int8.call<std::int8_t>(-128), -128);
  EXPECT_EQ(int8.call<std::int8_t>(std::size_t{127}), 127);
  EXPECT_ERROR(invalid_argument, int8.launch({}, 128), "echo<int8_t>", "'value'", "int8", "128");
  EXPECT_ERROR(invalid_argument, int8.launch({}, 1.0), "floating-point number 1");
  EXPECT_ERROR(invalid_argument, int8.launch({}, true), "the bool true");
  EXPECT_ERROR(invalid_argument, kernel("echo<uint16_t>").launch({}, -1), "the integer -1");
  EXPECT_ERROR(invalid_argument, kernel("echo<int64_t>").launch({}, ~0ULL), "18446744073709551615");
  EXPECT_EQ(kernel("echo<uint64_t>").call<std::uint64_t>(~0ULL), ~0ULL);
  EXPECT_EQ(kernel("echo<float>").call<float>(0.1), 0.1F);
  EXPECT_EQ(kernel("echo<float>").call<float>(-3), -3.0F);
  EXPECT_ERROR(invalid_argument, kernel("echo<float>").launch({}, 1e300), "1e+300");
  EXPECT_TRUE(kernel("echo<bool>").call<bool>(true));
  EXPECT_ERROR(invalid_argument, kernel("echo<bool>").launch({}, 2), "bool");
}

TEST_P(Arguments, ValuesTypedAtRunTimeConvertToo) {
  const ElementType type = type_of<std::int16_t>();
  const std::int16_t value = -7;
  const std::vector<Argument> arguments{Argument::from_bytes(&value, type)};
  double result = 0;
  kernel("echo<double>").call(arguments, type_of<double>(), &result);
  EXPECT_EQ(result, -7.0);
}

TEST_P(Arguments, StructsMatchByTheirMembers) {
  struct Alike {
    int a;
    float b;
  };
  struct Swapped {
    float b;
    int a;
  };
  const Kernel twice = kernel("double_pair");
  EXPECT_EQ(twice.call<Pair>(Alike{3, 0.25F}).weight, 0.5F);
  EXPECT_ERROR(invalid_argument, twice.launch({}, Swapped{}), "'pair'", "members differ");
  EXPECT_ERROR(invalid_argument, twice.call<Swapped>(Pair{}), "returns", "members differ");
  EXPECT_ERROR(invalid_argument, kernel("say").call<int>(1), "returns nothing");

  const Tensor particles = exec.zeros<Particle>({3});
  kernel("melt").launch({3}, particles, Phase::fluid);
  const Particle last = particles.to_vector<Particle>()[2];
  EXPECT_EQ(last.phase, Phase::fluid);
  EXPECT_EQ(last.origin.id, 2);
}

TEST_P(Arguments, ATensorThatDoesNotFitIsRefusedByName) {
  const Kernel axpy = kernel("axpy");
  const Tensor x = exec.zeros<float>({4});
  EXPECT_ERROR(
      invalid_argument, axpy.launch({4}, x, exec.zeros<double>({4}), 1),
      "kernel 'axpy', parameter 'x': expected a tensor of float32[*] (View<const float32>), "
      "but was given a tensor of float64[4]");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x.reshape({2, 2}), x, 1), "'y'", "[2, 2]");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x.as_read_only(), x, 1), "writable", "read-only");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x, open().zeros<float>({4}), 1),
               "another executor");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x, Tensor(), 1), "empty Tensor handle");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x, 1, x), "'x'", "the integer 1");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x, x, x), "'a'", "a tensor");
  EXPECT_ERROR(invalid_argument, axpy.launch({4}, x, x), "takes 3 arguments", "given 2");
  EXPECT_ERROR(invalid_argument, axpy.launch({0}, x, x), "takes 3 arguments");
  exec.wait();
}

TEST_P(Arguments, AVecIsALastAxisOfAdjacentParts) {
  const Kernel total = kernel("total");
  const Tensor points = exec.upload(Floats{1, 2, 3, 4, 5, 6, 7, 8, 9}, {3, 3});
  const Tensor sum = exec.zeros<Vec<float, 3>>({});
  total.launch({2}, points.slice(0, 0, 3, 2), sum);
  EXPECT_EQ(sum.to_vector<float>(), (Floats{8, 10, 12}));
  EXPECT_ERROR(invalid_argument, total.launch({3}, points.transpose(), sum), "not adjacent");
  EXPECT_ERROR(invalid_argument, total.launch({3}, points.slice(1, 0, 2), sum), "[*, 3]", "[3, 2]");
  EXPECT_ERROR(invalid_argument, total.launch({3}, points, sum.as_read_only()), "'sum'");
}

TEST_P(Arguments, RangesAreCheckedAndMayStartBelowZero) {
  const Kernel number = kernel("number");
  const Tensor out = exec.zeros<std::int64_t>({2, 2});
  number.launch(Range({-1, -1}, {1, 1}), out, 1);
  number.launch({0, kMax}, out, 0);
  EXPECT_EQ(out.to_vector<std::int64_t>(), (std::vector<std::int64_t>{-11, -10, -1, 0}));
  EXPECT_ERROR(invalid_argument, number.launch({2}, out, 0), "'number'", "rank 2", "rank 1");
  EXPECT_ERROR(invalid_argument, number.launch({2, -1}, out, 0), "negative extent on axis 1");
  EXPECT_ERROR(invalid_argument, number.launch({kMax, 2}, out, 0), "2^63");
  EXPECT_ERROR(invalid_argument, number.launch(Range({-2, 0}, {kMax, 1}), out, 0), "2^63");
  EXPECT_ERROR(invalid_argument, number.launch(Range({0}, {1, 1}), out, 0), "differ in rank");
  EXPECT_ERROR(invalid_argument, kernel("say").launch({1}, 1), "has no index");
}

TEST_P(Arguments, PacksAreCheckedMemberByMember) {
  const Kernel step = kernel("step");
  const Tensor x = exec.zeros<float>({2});
  const Tensor f = exec.upload(Floats{1, 2});
  const auto kept = pack(x, pack(f, exec.upload(Floats{3, 4})), 0.5);
  step.launch({2}, kept);
  EXPECT_EQ(x.to_vector<float>(), (Floats{2, 3}));
  EXPECT_ERROR(invalid_argument, step.launch({2}, pack(x, pack(f, 1), 1)), "'state.forces[1]'");
  EXPECT_ERROR(invalid_argument, step.launch({2}, pack(x, pack(f), 1)), "'state.forces'",
               "expected a pack of 2", "given a pack of 1");
  EXPECT_ERROR(invalid_argument, step.launch({2}, x), "'state'", "a pack of 3");
}

TEST_P(Arguments, APackOfFiftyViewsWorks) {
  std::vector<Tensor> tensors(50);
  for (int i = 0; i < 50; ++i) tensors[i] = exec.upload(Ints{i, 1});
  const std::vector<Argument> inputs(tensors.begin(), tensors.end());
  const Tensor out = exec.zeros<int>({2});
  kernel("gather").launch({2}, out, pack(Argument::from_members(inputs)));
  EXPECT_EQ(out.to_vector<int>(), (Ints{1225, 50}));
}

TEST(Handles, AnEmptyOneIsAnErrorAndNoCrash) {
  EXPECT_ERROR(invalid_state, Kernel().launch({}), "Kernel is empty");
  EXPECT_ERROR(invalid_state, Module().kernel("a"), "Module is empty");
  EXPECT_ERROR(invalid_state, Recording().replay(), "Recording is empty");
  EXPECT_ERROR(invalid_state, Tensor().fill(1), "Tensor is empty");
  EXPECT_ERROR(invalid_state, Tensor().to_vector<float>(), "Tensor is empty");
  EXPECT_ERROR(invalid_argument, Executor(std::shared_ptr<Device>()), "null");
  EXPECT_TRUE(Mark().poll());
}

TEST(Handles, AMissingKernelListsThoseThereAre) {
  const Executor exec("cpu");
  EXPECT_ERROR(not_found, test_kernels(exec).kernel("axby"), "axby", "axpy");
  EXPECT_ERROR(not_found, exec.system_library().kernel("axpy"), "system library", "none");
}

}  // namespace
}  // namespace kiln::test
