// Finding devices, on drivers of every age and state.
#include <kiln/module_file.hpp>

#include "tests/gpu_devices/fixture.hpp"

namespace kiln::gpu_test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

class Opening : public Gpu {};

const char* backend() { return pick("cuda", "amdgpu"); }

void expect_working(const Module& module, const Executor& exec) {
  const Tensor x = exec.zeros<int>({300});
  module.kernel("add").launch({300}, x, 2);
  exec.record([&] { module.kernel("add").launch({300}, x, 3); }).replay();
  EXPECT_EQ(x.to_vector<int>(), Ints(300, 5));
}

TEST_F(Opening, EachOrdinalIsListedAndWorks) {
  const BackendStatus status = status_of(backend());
  ASSERT_EQ(status.devices.size(), 2U) << status.reason;
  for (const int ordinal : {0, 1}) {
    const DeviceInfo& info = status.devices[ordinal];
    EXPECT_EQ(info.id, device_name(ordinal));
    EXPECT_THAT(info.name, HasSubstr("stand-in"));
    EXPECT_THAT(info.driver,
                StartsWith(pick("CUDA 1", standin_name() == "hip5" ? "HIP 5." : "HIP 6.")));
    EXPECT_EQ(info.memory_bytes, 256U << 20U);
    EXPECT_EQ(info.targets.front(), pick("sm_90", "gfx1100"));
    EXPECT_EQ(info.features.size(), standin_name() == "hip6" ? 1U : 0U);
    const Executor exec(info.id);
    EXPECT_EQ(exec.info().ordinal, ordinal);
    expect_working(kernels_on(exec), exec);
  }
  EXPECT_EQ(Executor(backend()).info().id, device_name(0));
}

TEST_F(Opening, ABadOrdinalIsRefused) {
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor{device_name(2)}),
              HasSubstr("the last is '" + device_name(1)));
  for (const char* address : {":-1", ":one", ":0x", ": 0", ":99999999999"}) {
    EXPECT_THAT(ERROR_FROM(device_unavailable, Executor(backend() + std::string(address))),
                HasSubstr("named by its number"));
  }
}

TEST_F(Opening, ADriverWithNoGpuSaysSo) {
  in_new_process({{"KILN_STANDIN_DEVICES", "0"}},
                 [] { EXPECT_THAT(status_of(backend()).reason, StartsWith("no GPU")); });
}

TEST_F(Opening, ADriverThatCannotStartGivesItsError) {
  in_new_process({{"KILN_STANDIN_INIT_ERROR", "999"}}, [] {
    EXPECT_THAT(status_of(backend()).reason, HasSubstr("Init failed with"));
    EXPECT_THAT(status_of(backend()).reason, HasSubstr("(999)"));
  });
}

TEST_F(Opening, AMissingRequiredFunctionIsNamed) {
  in_new_process({{"KILN_STANDIN_HIDE", launch_call()}},
                 [] { EXPECT_THAT(status_of(backend()).reason, HasSubstr(launch_call())); });
}

TEST_F(Opening, MissingOptionalFunctionsDisableOnlyTheirFeatures) {
  const char* hidden = pick(
      "cuEventElapsedTime,cuOccupancyMaxPotentialBlockSize,cuPointerGetAttribute,cuGraphLaunch",
      "hipEventElapsedTime,hipModuleOccupancyMaxPotentialBlockSize,hipPointerGetAttributes,"
      "hipGraphLaunch,hipGetDevicePropertiesR0600");
  in_new_process({{"KILN_STANDIN_HIDE", hidden}}, [] {
    OtherLibrary other;
    const Executor exec(device_name());
    EXPECT_THAT(ERROR_FROM(unsupported, exec.start_profiling()), HasSubstr("cannot time"));
    expect_working(kernels_on(exec), exec);
    exec.wrap(other.allocate(4), {4}).copy_from(Ints(4, 1));
    EXPECT_EQ(control().calls(pick("cuStreamBeginCapture_v2", "hipStreamBeginCapture")), 0U);
  });
}

TEST_F(Opening, RefusedCodeComesWithTheDriversReason) {
  const std::shared_ptr<Device> device = open_device(device_name());
  BuildOptions options;
  options.targets = {device->info().targets.front()};
  Image image =
      inspect_module(build_module_file(KILN_GPU_KERNELS, options).bytes, "k").images.at(0);
  image.entries.front().symbol = "missing";
  EXPECT_THAT(ERROR_FROM(invalid_file, device->load(image)), HasSubstr("no valid entry 'missing'"));

  const std::string_view text = ".version 7.8\n.target sm_90\n.address_size 64\n.frobnicate;\n";
  const std::span bytes = std::as_bytes(std::span(text));
  std::ranges::copy(bytes, image.code.begin());
  EXPECT_THAT(ERROR_FROM(invalid_file, device->load(image)),
              HasSubstr(pick("frobnicate", "hipModuleLoadData failed")));
  control().take_violations();

  image.target.name = "x86-64";
  EXPECT_THAT(ERROR_FROM(unsupported, device->load(image)), HasSubstr("an image for x86-64"));
}

// CTest runs these only on the CUDA stand-in.
class CudaOnly : public Gpu {};

TEST_F(CudaOnly, AutoPrefersTheGpu) {
  in_new_process({{"KILN_DEVICE", ""}}, [] { EXPECT_EQ(Executor("auto").info().id, "cuda:0"); });
}

TEST_F(CudaOnly, OlderPtxInAModuleFileServesANewerGpu) {
  in_new_process({{"KILN_STANDIN_CHIP", "sm_120"}}, [] {
    BuildOptions options;
    options.targets = {"sm_75"};
    const Executor exec("cuda");
    EXPECT_EQ(exec.info().targets.front(), "sm_120");
    expect_working(exec.load(build_module_file(KILN_GPU_KERNELS, options).bytes, "old.kiln"), exec);
  });
}

TEST_F(CudaOnly, AnOldDriverGetsPtxThatItCanRead) {
  in_new_process({{"KILN_STANDIN_DRIVER_VERSION", "11020"}}, [] {
    const Executor exec("cuda");
    EXPECT_THAT(exec.info().targets, ElementsAre("sm_86", "sm_80", "sm_75"));
    expect_working(kernels_on(exec), exec);
  });
}

TEST_F(CudaOnly, AGpuThatIsTooOldIsNamed) {
  in_new_process({{"KILN_STANDIN_CHIP", "sm_70"}},
                 [] { EXPECT_THAT(status_of("cuda").reason, HasSubstr("is sm_70")); });
}

TEST_F(Opening, AnIdleOrTrimmedExecutorLeavesTheMemoryToOthers) {
  constexpr int kAllBut8MiB = (248 << 20) / 4;  // In ints, of the stand-in's 256 MiB.
  const Executor exec(device_name());
  expect_working(kernels_on(exec), exec);
  OtherLibrary().allocate(kAllBut8MiB);
  exec.empty<char>({128 << 20});
  EXPECT_GE(exec.trim(), 128U << 20U);
  OtherLibrary().allocate(kAllBut8MiB);
}

}  // namespace
}  // namespace kiln::gpu_test
