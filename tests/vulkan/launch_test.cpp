#include <filesystem>
#include <kiln/module_file.hpp>

#include "tests/platform/scratch_folder.hpp"
#include "tests/vulkan/fixture.hpp"

namespace kiln::vulkan_test {
namespace {

class Launches : public Vulkan {};
class Limits : public Vulkan {};

TEST_F(Launches, SmallOnesShareASubmissionAndALargeOneStartsAtOnce) {
  const Executor exec("vulkan");
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({kMiB});
  add.launch({1}, x, 0);
  exec.wait();
  Calls calls = calls_during([&] {
    for (int i = 0; i < 1000; ++i) add.launch({i + 1}, x, 1);
    exec.wait();
  });
  EXPECT_EQ(calls["vkCmdDispatch"], 1000);
  EXPECT_EQ(calls["vkQueueSubmit"], 4);
  EXPECT_EQ(calls["vkCreateComputePipelines"], 0);
  EXPECT_EQ(calls_during([&] { add.launch({kMiB}, x, 1); })["vkQueueSubmit"], 1);
  EXPECT_EQ(x.slice(0, 998, 1001).to_vector<int>(), (Ints{3, 2, 1}));
}

TEST_F(Launches, EachKeepsItsOwnLargeArguments) {
  const Executor exec = open_as({.type = kDiscrete});
  const Kernel look_up = kernels_on(exec).kernel("look_up");
  const Tensor x = exec.zeros<int>({2});
  const auto launches = [&] {
    for (int i = 0; i < 100; ++i) look_up.launch({2}, x, table_from(i));
  };
  const Recording recording = exec.record(launches);
  settings().stalled = true;  // So that pages are taken until the GPU's small window is full.
  for (int round = 0; round < 5; ++round) launches();
  recording.replay();
  EXPECT_EQ(x.to_vector<int>(), (Ints{6 * 4950, 6 * 5050}));
}

TEST_F(Launches, AReplayRecordsNothingAgain) {
  const Executor exec("vulkan");
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({3});
  const Recording step = exec.record([&] {
    for (int i = 0; i < 10; ++i) add.launch({3}, x, i);
  });
  Calls calls = calls_during([&] {
    for (int i = 0; i < 100; ++i) step.replay();
  });
  EXPECT_EQ(calls["vkCmdExecuteCommands"], 100);
  EXPECT_EQ(calls["vkCmdDispatch"], 0);
  add.launch({3}, x, 1);
  EXPECT_EQ(x.to_vector<int>(), Ints(3, 4501));
}

TEST_F(Launches, AProfileTimesTheDeviceAndNotTheHost) {
  const Executor exec("vulkan");
  const Kernel add = kernels_on(exec).kernel("add");
  const Tensor x = exec.zeros<int>({kMiB});
  exec.start_profiling();
  for (int i = 0; i < 300; ++i) add.launch({1}, x, 1);
  exec.wait();

  // The launch is submitted with both its readings, so it is reported with no further submission.
  add.launch({kMiB}, x, 1);
  EXPECT_EQ(calls_during([&] { exec.device()->mark(); })["vkQueueSubmit"], 0);
  const Profile profile = exec.stop_profiling();
  ASSERT_EQ(profile.kernels.size(), 1U);
  EXPECT_EQ(profile.kernels[0].count, 301U);
  EXPECT_GT(profile.kernels[0].min.count(), 0);
  EXPECT_EQ(profile.events.back().amount, kMiB);
}

TEST_F(Launches, PipelinesAreCachedForOneDriver) {
  const platform::ScratchFolder folder;
  const std::vector<std::byte> bytes =
      build_module_file(kernels_path(), {.targets = {"vulkan"}}).bytes;
  ExecutorOptions config;
  config.cache.directory = folder.path();
  const auto warm_pipelines = [&](std::uint32_t driver_version) {
    return calls_during([&] {
      const Executor exec = open_as({.type = kDiscrete, .driver_version = driver_version}, config);
      const Tensor x = exec.upload(Ints{1});
      exec.load(bytes, "kernels").kernel("add").launch({1}, x, 2);
      EXPECT_EQ(x.item<int>(), 3);
    })["warm pipeline caches"];
  };
  EXPECT_EQ(warm_pipelines(1), 0);
  EXPECT_EQ(warm_pipelines(1), 1);
  EXPECT_EQ(warm_pipelines(2), 0);
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (file.is_regular_file()) std::filesystem::resize_file(file, file.file_size() - 1);
  }
  EXPECT_EQ(warm_pipelines(1), 0);
  EXPECT_EQ(warm_pipelines(1), 1);
  config.cache.enabled = false;
  EXPECT_EQ(warm_pipelines(1), 0);
}

TEST_F(Limits, ARangePastTheWorkgroupCountIsCutUp) {
  const Executor exec("vulkan");
  const std::int64_t n = (std::int64_t{65535} * 256) + 300;
  const Tensor x = exec.zeros<int>({n});
  const Kernel add = kernels_on(exec).kernel("add");
  EXPECT_EQ(calls_during([&] { add.launch({n}, x, 1); })["vkCmdDispatch"], 2);
  EXPECT_TRUE(x.to_vector<int>() == Ints(n, 1));
}

TEST_F(Limits, EveryAxisIsCutUpOnASmallGpu) {
  for (const bool repeatable : {false, true}) {
    ExecutorOptions config;
    config.repeatable = repeatable;
    const Executor exec = open_as({.max_groups = 64, .max_invocations = 128}, config);
    const Module module = kernels_on(exec);
    for (const Shape& shape : {Shape{70, 5, 2100}, Shape{2, 300, 33}}) {
      const Tensor x = exec.zeros<int>(shape);
      const Tensor visits = exec.zeros<int>({});
      module.kernel("count_cells").launch(shape, x);
      const Shape split{2, shape[0] / 2, shape[1], shape[2]};
      exec.record([&] { module.kernel("visit").launch(split, x.reshape(split), visits); }).replay();
      EXPECT_EQ(visits.item<int>(), shape.count());
      EXPECT_TRUE(x.to_vector<int>() == Ints(shape.count(), 2));
    }
  }
}

TEST_F(Limits, SixteenMillionFloatsSumIntoOneCell) {
  const Executor exec("vulkan");
  const Module module = kernels_on(exec);
  const std::int64_t n = 16'000'000;
  const Tensor x = exec.upload(std::vector<float>(n, 1));
  const Tensor sums = exec.zeros<float>({2});
  module.kernel("total").launch({n}, x, sums.select(0, 0));
  module.kernel("total_by_atomics").launch({n}, x, sums.slice(0, 1, 2));
  EXPECT_EQ(sums.to_vector<float>(), std::vector<float>(2, n));
}

unsigned sum_of_rounds(unsigned items, int rounds) {
  unsigned factor = 1;
  unsigned offset = 0;
  for (int round = 0; round < rounds; ++round) {
    factor *= 5;
    offset = (offset * 5) + 1;
  }
  unsigned sum = 0;
  for (unsigned item = 0; item < items; ++item) sum += (factor * item) + offset;
  return sum;
}

TEST_F(Limits, ALoopIsRightOrAnError) {
  const Executor exec = open_as({.max_groups = 64});
  const auto run = [&](unsigned items, int rounds) {
    const Tensor sum = exec.zeros<unsigned>({});
    kernels_on(exec).kernel("count_rounds").launch({items}, rounds, sum);
    EXPECT_EQ(sum.item<unsigned>(), sum_of_rounds(items, rounds));
  };
  run(3, 60'000);
  run(64 * 256 * 8, 9'000);  // Too many iterations, if one invocation were given several items.
  if (has_feature(exec, "long-loops")) {
    run(3, 200'000);
  } else {
    EXPECT_THAT(ERROR_FROM(kernel_failed, run(3, 200'000)), HasSubstr("65"));
  }
  run(3, 10);
}

TEST_F(Limits, AKernelThatNeedsAMissingFeatureIsRefusedAlone) {
  const Executor exec =
      open_as({.lacks = {"shaderFloat64", "shaderBufferInt64Atomics", "shaderInt8", "shaderInt16",
                         "storageBuffer8BitAccess", "storageBuffer16BitAccess",
                         "shaderSubgroupExtendedTypes", "shaderBufferFloat32AtomicAdd"}});
  const BuiltModule built = build_module_file(kernels_path(), {.targets = {"vulkan"}});
  for (const Module& module : {kernels_on(exec), exec.load(built.bytes, "kernels")}) {
    EXPECT_THAT(
        ERROR_FROM(unsupported, module.kernel("halve").launch({1}, exec.zeros<double>({1}))),
        AllOf(HasSubstr("'halve'"), HasSubstr("float64")));
    EXPECT_THAT(ERROR_FROM(unsupported,
                           module.kernel("count_wide").launch({1}, exec.zeros<std::int64_t>({1}))),
                AllOf(HasSubstr("'count_wide'"), HasSubstr("int64-atomics")));
    const Tensor x = exec.empty<float>({1000});
    const Tensor sums = exec.zeros<float>({2});
    x.fill(2.0F);
    module.kernel("total").launch({1000}, x, sums.select(0, 0));
    module.kernel("total_by_atomics").launch({1000}, x, sums.slice(0, 1, 2));
    EXPECT_EQ(sums.to_vector<float>(), std::vector<float>(2, 2000));
  }
}

TEST_F(Limits, AGroupOrTileThatIsTooLargeNamesTheLimit) {
  const Executor exec = open_as({.max_invocations = 128});
  const Module module = exec.compile(R"(
    #include <kiln/kernel.hpp>
    KILN_KERNEL void wide(kiln::Group<256>) {}
    KILN_KERNEL void deep(kiln::Group<64>, kiln::Shared<char, 1 << 20>) {})");
  const auto refusal = [&](const char* name) {
    return ERROR_FROM(unsupported, module.kernel(name).launch({256}));
  };
  EXPECT_THAT(refusal("wide"), AllOf(HasSubstr("256 items"), HasSubstr("is 128")));
  EXPECT_THAT(refusal("deep"), AllOf(HasSubstr("1048576 bytes"),
                                     HasSubstr(std::to_string(exec.info().max_shared_bytes))));
}

}  // namespace
}  // namespace kiln::vulkan_test
