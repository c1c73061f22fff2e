// Drivers that fail, devices that are lost, and forks.
#include <sys/wait.h>
#include <unistd.h>

#include <kiln/log.hpp>
#include <kiln/module_file.hpp>

#include "core/tensor/dlpack.hpp"
#include "tests/gpu_devices/fixture.hpp"

namespace kiln::gpu_test {
namespace {

using testing::AllOf;

// Teardown warns of what it cannot throw, and these tests cause much of that.
class Failures : public Gpu {
 public:
  ~Failures() override { set_logger(earlier_); }

 private:
  Logger earlier_ = set_logger([](LogLevel /*level*/, std::string_view /*message*/) {});
};

TEST_F(Failures, RunningOutOfMemoryIsSurvived) {
  const Executor exec(device_name());
  const Tensor kept = exec.upload(Ints{1, 2});
  EXPECT_THAT(ERROR_FROM(out_of_memory, exec.empty<char>({1 << 30})), HasSubstr(device_name()));
  if (!is_cuda()) {
    EXPECT_EQ(control().find<int()>("hipGetLastError")(), 0) << "others would take it for theirs";
  }
  kernels_on(exec).kernel("add").launch({2}, kept, 1);
  EXPECT_EQ(kept.to_vector<int>(), (Ints{2, 3}));
}

TEST_F(Failures, AFailedKernelLeavesTheDeviceWorking) {
  const Executor exec(device_name());
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({4});
  add.launch(Range({4}, {5}), x, 1);
  add.launch({4}, x, 1);
  EXPECT_THAT(ERROR_FROM(kernel_failed, exec.wait()), HasSubstr("index 4"));
  add.launch({4}, x, 2);
  EXPECT_EQ(x.to_vector<int>(), Ints(4, 2));
}

TEST_F(Failures, ALostDeviceStaysLostAndSparesTheOthers) {
  const Executor spared(device_name(1));
  const Executor exec(device_name(0));
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({4});
  const Recording step = exec.record([&] { add.launch({4}, x, 1); });
  DLManagedTensor* exported = x.to_dlpack();
  step.replay();
  const Mark mark = exec.mark();
  control().lose_device(0);

  const std::string first = ERROR_FROM(device_lost, mark.wait());
  EXPECT_THAT(first, AllOf(HasSubstr("'" + device_name(0) + "' is lost"), HasSubstr("(700)")));
  EXPECT_THAT(ERROR_FROM(device_lost, Executor{device_name(0)}), HasSubstr("(700)"));
  control().revive_devices();
  EXPECT_EQ(ERROR_FROM(device_lost, exec.wait()), first);
  EXPECT_EQ(ERROR_FROM(device_lost, mark.poll()), first);
  EXPECT_EQ(ERROR_FROM(device_lost, add.launch({4}, x, 1)), first);
  EXPECT_EQ(ERROR_FROM(device_lost, step.replay()), first);
  EXPECT_EQ(ERROR_FROM(device_lost, x.to_vector<int>()), first);
  EXPECT_EQ(ERROR_FROM(device_lost, spared.follow(mark)), first);
  EXPECT_EQ(spared.zeros<int>({4}).to_vector<int>(), Ints(4, 0));
  control().lose_device(0);
  exported->deleter(exported);
}

// Uses every kind of resource. Each step either throws or is right.
void use_everything(std::span<const std::byte> module_file) {
  ExecutorOptions config;
  config.repeatable = true;
  const Executor exec(device_name(1), config);
  const Module module = exec.load(module_file, "kernels.kiln");
  const Tensor x = exec.upload(Ints{1, 2});
  const Tensor values = exec.upload(std::vector<float>{1, 2});
  const Tensor sum = exec.zeros<float>({});
  const Recording step = exec.record([&] {
    module.kernel("look_up").launch({2}, x, table_from(10));
    module.kernel("total").launch({2}, values, sum);
  });
  step.replay();
  exec.start_profiling();
  module.kernel("look_up").launch({2}, x, table_from(100));
  exec.stop_profiling();

  const Executor second(device_name(1));
  second.follow(exec.mark());
  const auto delete_export = [](DLManagedTensor* tensor) { tensor->deleter(tensor); };
  std::unique_ptr<DLManagedTensor, decltype(delete_export)> exported(
      x.to_dlpack(second.native_stream()));
  const Tensor imported = second.from_dlpack(exported.get());
  std::ignore = exported.release();
  EXPECT_EQ(imported.to_vector<int>(), (Ints{111, 114}));
  EXPECT_EQ(sum.item<float>(), 3.0F);
}

TEST_F(Failures, AnyOneCallCanFailWithNoLeakOrMisuse) {
  BuildOptions options;
  options.targets = {pick("sm_90", "gfx1100")};
  const std::vector<std::byte> module_file = build_module_file(KILN_GPU_KERNELS, options).bytes;
  use_everything(module_file);
  int thrown = 0;
  for (std::uint64_t nth = 1;; ++nth) {
    control().fail_call(nth);
    try {
      use_everything(module_file);
    } catch (const Error& error) {
      ++thrown;
      EXPECT_NE(error.code(), ErrorCode::device_lost) << error.what();
    }
    const std::string failed = control().failed_call();
    control().fail_call(0);
    ASSERT_EQ(control().take_violations(), "") << "after call " << nth << ", " << failed;
    ASSERT_EQ(control().live(), 0U) << "after call " << nth << ", " << failed;
    ASSERT_FALSE(HasFailure()) << "after call " << nth << ", " << failed;
    if (failed.empty()) break;
  }
  EXPECT_GT(thrown, 100);
}

TEST_F(Failures, AForkedChildGetsAnErrorAndLeavesTheDriverAlone) {
  std::optional<Executor> exec(std::in_place, device_name());
  std::optional<Tensor> x = exec->upload(Ints{1, 2});
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    control().reset_calls();
    EXPECT_THAT(ERROR_FROM(device_lost, x->to_vector<int>()), HasSubstr("before a fork"));
    EXPECT_THAT(ERROR_FROM(device_unavailable, Executor{device_name()}),
                HasSubstr("before a fork"));
    x.reset();
    exec.reset();
    EXPECT_EQ(control().call_summary(), "");
    EXPECT_EQ(Executor("cpu").upload(Ints{3}).to_vector<int>(), Ints{3});
    std::fflush(nullptr);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(x->to_vector<int>(), (Ints{1, 2}));
}

}  // namespace
}  // namespace kiln::gpu_test
