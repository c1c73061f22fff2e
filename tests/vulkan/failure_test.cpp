// What happens when the driver fails.
#include "tests/vulkan/fixture.hpp"

namespace kiln::vulkan_test {
namespace {

class Faults : public Vulkan {
 protected:
  void TearDown() override { set_logger(previous_); }

 private:
  // Executors warn that they could not finish their work.
  Logger previous_ = set_logger([](LogLevel /*level*/, std::string_view /*text*/) {});
};

TEST_F(Faults, ALostDeviceFailsEveryUseAndCanBeOpenedAgain) {
  for (const char* call : {"vkQueueSubmit", "vkWaitSemaphores"}) {
    const Executor exec("vulkan");
    const Executor other("vulkan");
    const Kernel add = kernels_on(exec).kernel("add");
    const Tensor x = exec.zeros<int>({4});
    const Recording step = exec.record([&] { add.launch({4}, x, 1); });
    exec.wait();
    step.replay();
    fail_next(call, VK_ERROR_DEVICE_LOST);
    const auto names_the_cause =
        AllOf(HasSubstr("'vulkan:0' is lost"), HasSubstr(call), HasSubstr("VK_ERROR_DEVICE_LOST"));
    EXPECT_THAT(ERROR_FROM(device_lost, exec.wait()), names_the_cause);
    EXPECT_THAT(ERROR_FROM(device_lost, x.to_vector<int>()), names_the_cause);
    EXPECT_THAT(ERROR_FROM(device_lost, x.copy_from(Ints(4))), names_the_cause);
    EXPECT_THAT(ERROR_FROM(device_lost, add.launch({4}, x, 1)), names_the_cause);
    EXPECT_THAT(ERROR_FROM(device_lost, step.replay()), names_the_cause);
    EXPECT_THAT(ERROR_FROM(device_lost, other.wait()), names_the_cause);
    EXPECT_EQ(Executor("vulkan").upload(Ints{5}).item<int>(), 5);
  }
}

TEST_F(Faults, ADroppedBatchIsNeverTakenForDone) {
  const Executor exec("vulkan");
  const Tensor x = exec.zeros<int>({4});
  fail_next("vkQueueSubmit", VK_ERROR_OUT_OF_HOST_MEMORY);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(ERROR_FROM(device_lost, x.to_vector<int>()), HasSubstr("OUT_OF_HOST_MEMORY"));
  }
}

TEST_F(Faults, AShaderThatTheDriverRefusesLeavesTheExecutorUsable) {
  const Executor exec("vulkan");
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({});
  fail_next("vkCreateComputePipelines", VK_ERROR_UNKNOWN);
  EXPECT_THAT(ERROR_FROM(unsupported, add.launch({1}, x.reshape({1}), 1)),
              AllOf(HasSubstr("cannot compile"), HasSubstr("add")));
  add.launch({1}, x.reshape({1}), 2);
  EXPECT_EQ(x.item<int>(), 2);
}

void use_everything() {
  const Executor exec("vulkan");
  const Kernel look_up = kernels_on(exec).kernel("look_up");
  const Tensor x = exec.upload(Ints{10, 20});
  const Recording step = exec.record([&] { look_up.launch({2}, x, table_from(1)); });
  step.replay();
  exec.start_profiling();
  step.replay();
  EXPECT_EQ(x.to_vector<int>(), (Ints{12, 24}));
}

// Validation reports any object that is leaked, or freed while in use.
TEST_F(Faults, AnyCallMayRunOutOfMemory) {
  settings().gpus = {{.type = kDiscrete}};
  int errors = 0;
  for (int spared = 0; settings().failure == VK_SUCCESS; ++spared) {
    settings().calls_to_spare = spared;
    settings().failure = VK_ERROR_OUT_OF_HOST_MEMORY;
    try {
      use_everything();
    } catch (const Error& error) {
      EXPECT_THAT(error.code(), testing::AnyOf(ErrorCode::out_of_memory, ErrorCode::device_lost,
                                               ErrorCode::device_unavailable))
          << error.what();
      ++errors;
    }
  }
  EXPECT_GT(errors, 30);
}

}  // namespace
}  // namespace kiln::vulkan_test
