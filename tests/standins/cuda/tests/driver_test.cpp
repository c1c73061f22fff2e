// Misuses of the driver, each of which the stand-in must catch.
#include <cstdlib>
#include <thread>

#include "tests/standins/cuda/tests/support.hpp"

namespace standin::test {
namespace {

constexpr std::uint64_t kPoisonWord = 0x7b7b'7b7b'7b7b'7b7b;

class Driver : public WithContext {
 protected:
  Driver() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EQ(load(ptx_with("mov.b64 %d, 42;")), CUDA_SUCCESS);
  }
};

TEST_F(Driver, TheHostCannotReadDeviceMemory) {
  EXPECT_DEATH((void)*reinterpret_cast<volatile char*>(buffer), "");
}

TEST_F(Driver, AMissingWaitLeavesPinnedMemoryPoisoned) {
  void* pinned = nullptr;
  ASSERT_EQ(CU(cuMemHostAlloc)(&pinned, 8, 0), CUDA_SUCCESS);
  launch(1, buffer);
  CU(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(pinned), buffer, 8, stream);
  EXPECT_EQ(*static_cast<std::uint64_t*>(pinned), kPoisonWord);
  CU(cuStreamSynchronize)(stream);
  EXPECT_EQ(*static_cast<std::uint64_t*>(pinned), 42);
  CU(cuMemFreeHost)(pinned);
}

TEST_F(Driver, OnlyAnEventOrdersTwoStreams) {
  CUevent event = nullptr;
  CU(cuEventCreate)(&event, 0);
  launch(1, buffer);
  CU(cuEventRecord)(event, stream);
  EXPECT_EQ(read(1, CU_STREAM_LEGACY), Words{kPoisonWord});
  CU(cuStreamWaitEvent)(CU_STREAM_LEGACY, event, 0);
  EXPECT_EQ(read(1, CU_STREAM_LEGACY), Words{42});
  CU(cuEventDestroy_v2)(event);
}

TEST_F(Driver, PollingMakesProgressButNotAtOnce) {
  CUevent event = nullptr;
  CU(cuEventCreate)(&event, 0);
  launch(1, buffer);
  CU(cuEventRecord)(event, stream);
  int polls = 0;
  while (polls < 100 && CU(cuEventQuery)(event) == CUDA_ERROR_NOT_READY) ++polls;
  EXPECT_GT(polls, 0);
  EXPECT_EQ(control.pending_work(), 0);
  CU(cuEventDestroy_v2)(event);
}

TEST_F(Driver, AHostPointerAsAnArgumentLosesTheDeviceForGood) {
  std::uint64_t host = 0;
  EXPECT_EQ(launch(1, reinterpret_cast<CUdeviceptr>(&host)), CUDA_SUCCESS);
  EXPECT_EQ(CU(cuStreamSynchronize)(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(control.take_violations(), HasSubstr("a host pointer"));
  EXPECT_EQ(launch(1, buffer), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(host, 0);
}

TEST_F(Driver, MemoryFreedBeforeItsKernelRanIsCaught) {
  CUdeviceptr early = 0;
  CU(cuMemAlloc_v2)(&early, 8);
  launch(1, early);
  CU(cuMemFree_v2)(early);
  EXPECT_EQ(CU(cuStreamSynchronize)(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(control.take_violations(), HasSubstr("memory that was freed"));
}

TEST_F(Driver, AModuleUnloadedBeforeItsKernelRanIsCaught) {
  launch(1, buffer);
  load(ptx_with(""));
  EXPECT_EQ(CU(cuStreamSynchronize)(stream), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT(control.take_violations(), HasSubstr("unloaded"));
}

TEST_F(Driver, AThreadWithNoCurrentContextIsRefused) {
  std::thread([&] { EXPECT_EQ(launch(1, buffer), CUDA_ERROR_INVALID_CONTEXT); }).join();
  EXPECT_THAT(control.take_violations(), HasSubstr("no context is current"));
}

TEST_F(Driver, LaunchesKeepToTheLimits) {
  EXPECT_EQ(launch(129, buffer), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(control.take_violations(), HasSubstr("a block of 129"));
  EXPECT_EQ(launch(1, buffer, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(1, buffer, 1U << 31), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(control.take_violations(), HasSubstr("a grid of"));
}

TEST_F(Driver, PtxMustSuitTheChipAndTheDriver) {
  EXPECT_EQ(load(ptx_with("", ".version 6.3\n.target sm_75")), CUDA_SUCCESS);
  EXPECT_EQ(load(ptx_with("", ".version 9.1\n.target sm_90")), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_EQ(load(ptx_with("", ".version 7.0\n.target sm_90")), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load(ptx_with("", ".version 8.7\n.target sm_120")), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(control.take_violations(), HasSubstr("does not run on sm_90"));
  EXPECT_EQ(load(ptx_with("") + ".entry big(.param .b8 all[5000]) {}"), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(control.take_violations(), HasSubstr("5000 bytes of parameters"));
}

TEST_F(Driver, ACaptureRunsNothingAndAWaitSpoilsIt) {
  CUgraph graph = nullptr;
  CU(cuStreamBeginCapture_v2)(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  launch(1, buffer);
  EXPECT_EQ(control.pending_work(), 0);
  EXPECT_EQ(CU(cuStreamSynchronize)(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(CU(cuStreamEndCapture)(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_THAT(control.take_violations(), HasSubstr("being captured"));
}

TEST_F(Driver, TheNthCallFailsOnce) {
  control.reset_calls();
  control.fail_call(2);
  EXPECT_EQ(launch(1, buffer), CUDA_SUCCESS);
  EXPECT_EQ(launch(1, buffer), CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(launch(1, buffer), CUDA_SUCCESS);
  EXPECT_EQ(control.failed_call(), "cuLaunchKernel");
  EXPECT_EQ(control.call_summary(), "cuLaunchKernel=3");
  EXPECT_EQ(control.pending_work(), 2);
  CU(cuStreamSynchronize)(stream);
}

TEST_F(Driver, ALeakFailsTheProcessAtExit) {
  EXPECT_EXIT(std::exit(0), testing::ExitedWithCode(kViolationExitCode),
              "leaked 1 of kind 'memory'");
}

TEST_F(Driver, TheEnvironmentHidesSymbols) {
  setenv("KILN_STANDIN_HIDE", "cuGraphLaunch", 1);
  EXPECT_THROW(CU(cuGraphLaunch), std::runtime_error);
  unsetenv("KILN_STANDIN_HIDE");
  EXPECT_NO_THROW(CU(cuGraphLaunch));
}

}  // namespace
}  // namespace standin::test
