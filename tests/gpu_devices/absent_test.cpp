// Machines with no GPU, and the vendors' real libraries.
#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "tests/gpu_devices/support.hpp"

namespace kiln::gpu_test {
namespace {

using testing::AllOf;
using testing::StartsWith;

bool can_load(const char* library) { return dlopen(library, RTLD_LAZY) != nullptr; }

bool is_loaded(const char* part) {
  const auto matches = [](dl_phdr_info* info, std::size_t /*size*/, void* wanted) {
    return std::string_view(info->dlpi_name).find(static_cast<char*>(wanted)) != std::string::npos
               ? 1
               : 0;
  };
  return dl_iterate_phdr(matches, const_cast<char*>(part)) != 0;
}

void expect_absent(const std::string& backend, const std::string& reason) {
  EXPECT_THAT(status_of(backend).reason, StartsWith(reason));
  EXPECT_THAT(ERROR_FROM(device_unavailable, Executor{backend}),
              AllOf(HasSubstr("'" + backend + "'"), HasSubstr(reason)));
  EXPECT_EQ(Executor("cpu").upload(Ints{1, 2}).to_vector<int>(), (Ints{1, 2}));
}

TEST(Absent, NoCudaDriver) {
  if (can_load("libcuda.so.1")) GTEST_SKIP() << "this machine has a CUDA driver";
  expect_absent("cuda", "no driver");
}

TEST(Absent, TheToolkitsStub) {
  if (std::string_view(KILN_CUDA_STUB_FOLDER).empty()) GTEST_SKIP() << "there is no CUDA Toolkit";
  in_new_process({{"LD_LIBRARY_PATH", KILN_CUDA_STUB_FOLDER}, {"KILN_DEVICE", ""}}, [] {
    const Executor cpu("cpu");
    EXPECT_FALSE(is_loaded("libcuda"));
    expect_absent("cuda", "stub driver");
    EXPECT_THAT(status_of("cuda").reason, HasSubstr("stubs/libcuda.so"));
    EXPECT_TRUE(is_loaded("libcuda"));
    EXPECT_THAT(Executor("auto").info().id, testing::Not(StartsWith("cuda")));
  });
}

TEST(Absent, HipWithNoGpuIsLoadedOnlyWhenAskedFor) {
  if (std::filesystem::exists("/dev/kfd") || std::filesystem::exists("/dev/dxg")) {
    GTEST_SKIP() << "this machine may have an AMD GPU";
  }
  in_new_process({{"KILN_DEVICE", ""}}, [] {
    const Executor best("auto");
    EXPECT_FALSE(is_loaded("libamdhip64"));
    const bool installed = can_load("libamdhip64.so") || can_load("libamdhip64.so.5") ||
                           can_load("libamdhip64.so.6") || can_load("libamdhip64.so.7");
    expect_absent("amdgpu", installed ? "no GPU: HIP " : "no driver");
  });
}

TEST(Absent, TheCpuRefusesAStream) {
  ExecutorOptions config;
  config.stream = nullptr;
  EXPECT_THAT(ERROR_FROM(invalid_argument, Executor("cpu", config)), HasSubstr("no streams"));
}

}  // namespace
}  // namespace kiln::gpu_test
