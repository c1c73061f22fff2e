#include <dlpack/dlpack.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <tuple>

#include "tests/vulkan/fixture.hpp"

namespace kiln::vulkan_test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::StartsWith;

class Open : public Vulkan {};

constexpr VkPhysicalDeviceType kIntegrated = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;

bool is_loaded(const char* part) {
  const auto matches = [](dl_phdr_info* info, std::size_t /*size*/, void* wanted) {
    return std::string_view(info->dlpi_name).find(static_cast<char*>(wanted)) != std::string::npos
               ? 1
               : 0;
  };
  return dl_iterate_phdr(matches, const_cast<char*>(part)) != 0;
}

auto device(const std::string& id, const std::string& name) {
  return AllOf(Field(&DeviceInfo::id, id), Field(&DeviceInfo::name, name));
}

TEST_F(Open, DevicesAreNumberedBestFirst) {
  settings().gpus = {{.name = "Old", .type = kDiscrete, .api_version = VK_API_VERSION_1_1},
                     {.name = "Slow"},
                     {.name = "Small", .type = kIntegrated},
                     {.name = "Left", .type = kDiscrete},
                     {.name = "Right", .type = kDiscrete}};
  EXPECT_THAT(status_of("vulkan").devices,
              ElementsAre(device("vulkan:0", "Left"), device("vulkan:1", "Right"),
                          device("vulkan:2", "Small"), device("vulkan:3", "Slow [software]")));
  EXPECT_THAT(Executor("vulkan:2").info(), device("vulkan:2", "Small"));
  EXPECT_EQ(shim::opened_name(), "Small");
  EXPECT_THAT(Executor("vulkan").info(), device("vulkan:0", "Left"));
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan:4")),
              HasSubstr("Old has Vulkan 1.1.0, and Kiln needs 1.2"));
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan:5")),
              HasSubstr("the last is 'vulkan:4'"));
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan:-1")), HasSubstr("by its number"));
}

TEST_F(Open, AutoTakesOnlyAGpuThatRunsEveryKernel) {
  const auto preference_of = [](const Gpu& gpu) {
    settings().gpus = {gpu};
    return status_of("vulkan").devices.at(0).preference;
  };
  const int cpu = status_of("cpu").devices.at(0).preference;
  EXPECT_LT(preference_of({}), cpu);
  EXPECT_LT(preference_of({.type = kDiscrete, .lacks = {"shaderFloat64"}}), cpu);
  EXPECT_GT(preference_of({.type = kIntegrated}), cpu);
  if (!status_of("cuda").devices.empty() || !status_of("amdgpu").devices.empty()) return;
  unsetenv("KILN_DEVICE");
  EXPECT_EQ(Executor("auto").info().id, "vulkan:0");
  settings().gpus = {Gpu{}};
  EXPECT_EQ(Executor("auto").info().id, "cpu");
}

TEST_F(Open, AutoStartsNoDriverOnAMachineWithNoGpu) {
  for (const char* node : {"/dev/dri", "/dev/nvidiactl", "/dev/dxg"}) {
    if (std::filesystem::exists(node)) GTEST_SKIP() << "this machine may have a GPU";
  }
  in_new_process({{"KILN_DEVICE", ""}}, [] {
    unsetenv("VK_ICD_FILENAMES");
    EXPECT_EQ(Executor("auto").info().id, "cpu");
    EXPECT_FALSE(is_loaded("libvulkan_lvp"));
  });
}

TEST_F(Open, WhatIsMissingIsNamed) {
  settings().gpus = {{.name = "Poor", .lacks = {"bufferDeviceAddress", "shaderInt64"}}};
  EXPECT_EQ(status_of("vulkan").reason,
            "no usable GPU: Poor lacks bufferDeviceAddress, shaderInt64");
  settings().gpus = {};
  EXPECT_THAT(status_of("vulkan").reason, StartsWith("no GPU"));
}

TEST_F(Open, NoDriver) {
  in_new_process({{"VK_ICD_FILENAMES", "/no/such/driver.json"}}, [] {
    EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan")),
                StartsWith("cannot open 'vulkan': no driver"));
  });
}

TEST_F(Open, TheProbeBelievesOnlyWhatItSees) {
  EXPECT_TRUE(has_feature(Executor("vulkan"), "float32-exact-div-sqrt"));
  // Of the lavapipes, the one that caps loops is also the one that does not fuse.
  EXPECT_EQ(has_feature(Executor("vulkan"), "float64-fma"),
            has_feature(Executor("vulkan"), "long-loops"));
  settings().plant = Plant::wrong_division;
  EXPECT_FALSE(has_feature(Executor("vulkan"), "float32-exact-div-sqrt"));
  settings().plant = Plant::no_dispatches;
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan")), HasSubstr("ran a loop of"));
}

TEST_F(Open, ExecutorsShareADeviceUntilTheLastIsGone) {
  Calls calls = calls_during([] {
    const Executor first("vulkan");
    const Executor second("vulkan:0");
  });
  EXPECT_EQ(calls["vkCreateDevice"], 1);
  EXPECT_EQ(calls["vkDestroyDevice"], 1);
}

TEST_F(Open, OtherLibrariesAreRefusedByName) {
  const Executor exec("vulkan");
  const Tensor x = exec.zeros<int>({4});
  EXPECT_THAT(ERROR_FROM(unsupported, std::ignore = x.to_dlpack()),
              AllOf(HasSubstr("DLPack"), HasSubstr("vulkan:0")));
  int value = 0;
  DLManagedTensor foreign{
      .dl_tensor = {.data = &value, .device = {kDLVulkan, 0}, .dtype = {kDLInt, 32, 1}}};
  EXPECT_THAT(ERROR_FROM(unsupported, exec.from_dlpack(&foreign)), HasSubstr("DLPack"));
  EXPECT_THAT(ERROR_FROM(unsupported, exec.wrap(&value, {1})), HasSubstr("did not allocate"));
  ExecutorOptions config;
  config.stream = nullptr;
  EXPECT_THAT(ERROR_FROM(invalid_argument, Executor("vulkan", config)), HasSubstr("no streams"));
}

TEST_F(Open, AForkedChildIsRefusedAndHarmsNothing) {
  std::optional<Tensor> x = Executor("vulkan").upload(Ints{1, 2});
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THAT(ERROR_FROM(device_lost, x->to_vector<int>()), HasSubstr("before a fork"));
    EXPECT_THAT(ERROR_FROM(device_unavailable, Executor("vulkan")), HasSubstr("before a fork"));
    set_logger([](LogLevel /*level*/, std::string_view /*text*/) {});
    x.reset();
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(x->to_vector<int>(), (Ints{1, 2}));
}

// With no cache, both LLVMs compile.
void add_on(const std::string& device) {
  const Executor exec(device);
  const Tensor x = exec.upload(Ints{1, 2});
  kernels_on(exec).kernel("add").launch({2}, x, 3);
  EXPECT_EQ(x.to_vector<int>(), (Ints{4, 5}));
}

const std::map<std::string, std::string> kNoCaches{{"KILN_CACHE", "off"},
                                                   {"MESA_SHADER_CACHE_DISABLE", "true"}};

TEST_F(Open, TheCompilerThenTheDriver) {
  in_new_process(kNoCaches, [] {
    add_on("cpu");
    EXPECT_TRUE(is_loaded("libkiln_compiler") && !is_loaded("libvulkan_lvp"));
    add_on("vulkan");
  });
}

TEST_F(Open, TheDriverThenTheCompiler) {
  in_new_process(kNoCaches, [] {
    const Executor first("vulkan");
    EXPECT_TRUE(is_loaded("libvulkan_lvp") && !is_loaded("libkiln_compiler"));
    add_on("vulkan");
    add_on("cpu");
  });
}

}  // namespace
}  // namespace kiln::vulkan_test
