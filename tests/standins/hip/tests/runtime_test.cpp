// Each stand-in behaves as its version of HIP does, and refuses a wrong launch.
#include <array>
#include <cstdlib>
#include <cstring>

#include "image/gpu_abi.hpp"
#include "tests/standins/hip/tests/support.hpp"

namespace standin::hip {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using HipRuntime = HipStandin;

TEST_F(HipRuntime, PropertiesHaveTheLayoutOfTheirSymbol) {
  hipDeviceProp_t old;
  ASSERT_EQ(HIP_CALL(hipGetDeviceProperties)(&old, 0), hipSuccess);
  EXPECT_THAT(old.name, HasSubstr("stand-in"));
  EXPECT_THAT(old.gcnArchName, StartsWith(major == 5 ? "gfx90a:" : "gfx1100"));

  const auto find_newer = [&] {
    return control.find<int(char*, int)>("hipGetDevicePropertiesR0600");
  };
  if (major == 5) {
    EXPECT_THROW(find_newer(), std::runtime_error);
    return;
  }
  std::string newer(1473, 'x');
  ASSERT_EQ(find_newer()(newer.data(), 0), hipSuccess);
  EXPECT_STREQ(&newer[1160], "gfx1100");
  EXPECT_EQ(newer.find('x', 1170), 1472);
}

TEST_F(HipRuntime, Hip6MovedTheTypesOfMemory) {
  void* memory = nullptr;
  ASSERT_EQ(HIP_CALL(hipMalloc)(&memory, 8), hipSuccess);
  hipPointerAttribute_t attributes;
  ASSERT_EQ(HIP_CALL(hipPointerGetAttributes)(&attributes, memory), hipSuccess);
  EXPECT_EQ(attributes.memoryType, major == 5 ? 1 : 2);
  EXPECT_EQ(HIP_CALL(hipPointerGetAttributes)(&attributes, &attributes),
            major == 5 ? hipErrorInvalidValue : hipSuccess);
  EXPECT_EQ(HIP_CALL(hipFree)(memory), hipSuccess);
}

TEST(HipWithoutDevices, EachVersionFailsInItsOwnWay) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A fresh process reads the environment again.
  const auto start = [] {
    setenv("KILN_STANDIN_DEVICES", "0", 1);
    const Control control("libamdhip64.so");
    int version = 0;
    int count = -1;
    EXPECT_EQ(HIP_CALL(hipRuntimeGetVersion)(&version), hipSuccess);
    const int counted = HIP_CALL(hipGetDeviceCount)(&count);
    std::fprintf(stderr, "%d: %d %d %d", version, HIP_CALL(hipInit)(0), counted, count);
    std::exit(0);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(0), "50221153: 101 100 0|60342134: 100 100 0");
}

class HipLaunch : public HipStandin {
 protected:
  void SetUp() override {
    const kiln::Image image = image_for(chip);
    ASSERT_EQ(HIP_CALL(hipModuleLoadData)(&module, image.code.data()), hipSuccess);
    ASSERT_EQ(HIP_CALL(hipModuleGetFunction)(&function, module, image.entries[0].symbol.c_str()),
              hipSuccess);
  }
  void TearDown() override { EXPECT_EQ(HIP_CALL(hipModuleUnload)(module), hipSuccess); }

  std::string refusal(hipError_t expected = hipErrorInvalidValue) {
    EXPECT_EQ(HIP_CALL(hipModuleLaunchKernel)(function, blocks, 1, 1, threads, 1, 1, 0, nullptr,
                                              parameters, extra.data()),
              expected);
    return control.take_violations();
  }

  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  unsigned blocks = 1;
  unsigned threads = 64;
  // The launch, and then the data, extent and stride of one view.
  std::array<std::byte, sizeof(kiln::device_abi::GpuLaunch) + 24> arguments{};
  std::size_t bytes = arguments.size();
  void** parameters = nullptr;
  std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(),
                             HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
};

TEST_F(HipLaunch, ArgumentsMustTravelInExtraAsHipSpellsIt) {
  bytes -= 8;
  EXPECT_THAT(refusal(), HasSubstr("bytes of arguments"));
  extra[4] = nullptr;  // CUDA's marker.
  EXPECT_THAT(refusal(), HasSubstr("the end marker 3"));
  parameters = &extra[1];
  EXPECT_THAT(refusal(), HasSubstr("must travel in `extra`"));
}

TEST_F(HipLaunch, SizesHaveLimits) {
  blocks = 0;
  EXPECT_THAT(refusal(), HasSubstr("0 blocks of 64 threads"));
  blocks = 1 << 26;
  EXPECT_THAT(refusal(), HasSubstr("67108864 blocks of 64 threads"));
  blocks = 1;
  threads = 512;
  EXPECT_THAT(refusal(hipErrorLaunchFailure), HasSubstr("allows blocks of 256 threads, not 512"));
  EXPECT_EQ(HIP_CALL(hipStreamSynchronize)(nullptr), hipSuccess);  // On CUDA, 719 would last.
}

TEST_F(HipLaunch, TheModulesDeviceMustBeCurrent) {
  ASSERT_EQ(HIP_CALL(hipSetDevice)(1), hipSuccess);
  EXPECT_THAT(refusal(hipErrorInvalidDevice), HasSubstr("the current one is 1"));
  EXPECT_EQ(HIP_CALL(hipSetDevice)(0), hipSuccess);
}

}  // namespace
}  // namespace standin::hip
