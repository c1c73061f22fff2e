#include "device_api/builtin_backends.hpp"

#include <utility>

#include "backends/amdgpu/amdgpu_backend.hpp"
#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "backends/vulkan/vulkan_backend.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

// Stands in for a back end that the build left out, so that asking for it explains its absence.
class SwitchedOff final : public Backend {
 public:
  explicit SwitchedOff(std::string option) : option_(std::move(option)) {}

  std::vector<DeviceInfo> devices() override { refuse(); }

  std::shared_ptr<Device> open(std::string_view /*address*/,
                               const ExecutorOptions& /*options*/) override {
    refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    fail(ErrorCode::device_unavailable,
         "this back end was switched off when Kiln was built ({}=OFF)", option_);
  }

  std::string option_;
};

}  // namespace

std::vector<NamedBackend> builtin_backends() {
  std::vector<NamedBackend> backends;
  if constexpr (KILN_WITH_CPU) {
    backends.push_back({"cpu", cpu::make_backend()});
  } else {
    backends.push_back({"cpu", std::make_shared<SwitchedOff>("KILN_WITH_CPU")});
  }
  if constexpr (KILN_WITH_CUDA) {
    backends.push_back({"cuda", cuda::make_backend()});
  } else {
    backends.push_back({"cuda", std::make_shared<SwitchedOff>("KILN_WITH_CUDA")});
  }
  if constexpr (KILN_WITH_AMDGPU) {
    backends.push_back({"amdgpu", amdgpu::make_backend()});
  } else {
    backends.push_back({"amdgpu", std::make_shared<SwitchedOff>("KILN_WITH_AMDGPU")});
  }
  if constexpr (KILN_WITH_VULKAN) {
    backends.push_back({"vulkan", vulkan::make_backend()});
  } else {
    backends.push_back({"vulkan", std::make_shared<SwitchedOff>("KILN_WITH_VULKAN")});
  }
  return backends;
}

}  // namespace kiln
