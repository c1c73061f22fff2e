#define __HIP_DISABLE_CPP_FUNCTIONS__  // NOLINT(readability-identifier-naming)
#include <hip/hip_runtime_api.h>

#include "backends/amdgpu/hip_api.hpp"
#include "tests/gpu_devices/declarations.hpp"

namespace kiln::gpu_test {

template <>
struct Declared<hipDeviceProp_t> {
  using Type = void;
};
template <>
struct Declared<hipPointerAttribute_t> {
  using Type = hip::PointerAttributes;
};

namespace {

using namespace hip;

#if HIP_VERSION_MAJOR >= 6
constexpr PropertiesLayout kLayout = kPropertiesR0600;
#else
constexpr PropertiesLayout kLayout = kPropertiesR0000;
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" decltype(hipGetDeviceProperties) hipGetDevicePropertiesR0600;
#endif

TEST(HipDeclarations, FunctionsHaveTheHeadersTypes) {
#define KILN_COMPARE(name, type) EXPECT_TRUE((kDeclares<type, decltype(name)>));
  KILN_HIP_REQUIRED_FUNCTIONS(KILN_COMPARE)
  KILN_HIP_OPTIONAL_FUNCTIONS(KILN_COMPARE)
}

TEST(HipDeclarations, StructsHaveTheHeadersLayouts) {
  EXPECT_EQ(kLayout.bytes, sizeof(hipDeviceProp_t));
  EXPECT_EQ(offsetof(hipDeviceProp_t, name), 0U);
  EXPECT_EQ(kLayout.memory_offset, offsetof(hipDeviceProp_t, totalGlobalMem));
  EXPECT_EQ(kLayout.chip_offset, offsetof(hipDeviceProp_t, gcnArchName));
  EXPECT_EQ(kPropertiesTextBytes, sizeof(hipDeviceProp_t::name));
  EXPECT_EQ(kPropertiesTextBytes, sizeof(hipDeviceProp_t::gcnArchName));
  EXPECT_EQ(sizeof(PointerAttributes), sizeof(hipPointerAttribute_t));
  EXPECT_EQ(offsetof(PointerAttributes, device_address),
            offsetof(hipPointerAttribute_t, devicePointer));
}

TEST(HipDeclarations, ConstantsHaveTheHeadersValues) {
  EXPECT_EQ(kErrorInvalidValue, hipErrorInvalidValue);
  EXPECT_EQ(kErrorOutOfMemory, hipErrorOutOfMemory);
  EXPECT_EQ(kErrorNoDevice, hipErrorNoDevice);
  EXPECT_EQ(kErrorInvalidDevice, hipErrorInvalidDevice);
  EXPECT_EQ(kErrorNotReady, hipErrorNotReady);
  EXPECT_EQ(kImageErrors, std::to_array<int>({hipErrorInvalidImage, hipErrorNoBinaryForGpu,
                                              hipErrorInvalidKernelFile, hipErrorInvalidSource,
                                              hipErrorSharedObjectSymbolNotFound,
                                              hipErrorSharedObjectInitFailed, hipErrorNotFound}));
  EXPECT_EQ(kLastingErrors, std::to_array<int>({hipErrorDeinitialized, hipErrorECCNotCorrectable,
                                                hipErrorIllegalAddress, hipErrorLaunchTimeOut,
                                                hipErrorContextIsDestroyed, hipErrorAssert,
                                                hipErrorLaunchFailure}));
  EXPECT_EQ(kAttributeMultiprocessors, hipDeviceAttributeMultiprocessorCount);
  EXPECT_EQ(kAttributePageableMemoryAccess, hipDeviceAttributePageableMemoryAccess);
  EXPECT_EQ(kAttributeWarpSize, hipDeviceAttributeWarpSize);
  EXPECT_EQ(kHostMallocCoherent, unsigned{hipHostMallocCoherent});
  EXPECT_EQ(kHostMallocPortable, unsigned{hipHostMallocPortable});
  EXPECT_EQ(kStreamNonBlocking, unsigned{hipStreamNonBlocking});
  EXPECT_EQ(kEventDisableTiming, unsigned{hipEventDisableTiming});
  EXPECT_EQ(kMemcpyDefault, hipMemcpyDefault);
  EXPECT_EQ(kCaptureRelaxed, hipStreamCaptureModeRelaxed);
  EXPECT_EQ(kLaunchBufferPointer,
            reinterpret_cast<std::uintptr_t>(HIP_LAUNCH_PARAM_BUFFER_POINTER));
  EXPECT_EQ(kLaunchBufferSize, reinterpret_cast<std::uintptr_t>(HIP_LAUNCH_PARAM_BUFFER_SIZE));
  EXPECT_EQ(kLaunchEnd, reinterpret_cast<std::uintptr_t>(HIP_LAUNCH_PARAM_END));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(hipStreamPerThread), 2U);
}

}  // namespace
}  // namespace kiln::gpu_test
