#include "image/gpu_targets.hpp"

#include <fmt/core.h>

#include <vector>

#include "image/vulkan_abi.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"

namespace kiln {
namespace {

using platform::environment;

std::vector<std::string> math_candidates(GpuVendor vendor) {
  std::vector<std::string> paths;
  const auto add = [&](const char* file, const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) {
      if (!folder.empty()) paths.push_back(fmt::format("{}/{}", folder, file));
    }
  };
  if (vendor == GpuVendor::nvidia) {
    add("nvvm/libdevice/libdevice.10.bc",
        {environment("CUDA_HOME"), environment("CUDA_PATH"), "/usr/local/cuda", "/usr/lib/cuda"});
  } else if (vendor == GpuVendor::amd) {
    add("amdgcn/bitcode/ocml.bc",
        {environment("ROCM_PATH"), "/opt/rocm", "/usr/lib/x86_64-linux-gnu"});
  }
  add(vendor == GpuVendor::amd ? "amdgcn-amd-amdhsa.bc" : "nvptx64--.bc",
      {"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"});
  return paths;
}

}  // namespace

std::optional<GpuVendor> gpu_vendor_of(std::string_view target) {
  if (target.starts_with("sm_")) return GpuVendor::nvidia;
  if (target.starts_with("gfx")) return GpuVendor::amd;
  if (target == device_abi::kVulkanTarget) return GpuVendor::any;
  return std::nullopt;
}

bool has_narrow_variants(std::string_view target) { return gpu_vendor_of(target).has_value(); }

const char* gpu_math_variable(GpuVendor vendor) {
  if (vendor == GpuVendor::any) return "KILN_VULKAN_MATH";
  return vendor == GpuVendor::nvidia ? "KILN_CUDA_MATH" : "KILN_AMDGPU_MATH";
}

std::string find_gpu_math(GpuVendor vendor) {
  if (std::string chosen = environment(gpu_math_variable(vendor)); !chosen.empty()) return chosen;
  for (const std::string& path : math_candidates(vendor)) {
    if (platform::file_status(path)) return path;
  }
  return "";
}

bool amdgpu_keeps_ir() { return environment("KILN_AMDGPU_KEEP_IR") == "1"; }

std::string gpu_settings_key(std::string_view target) {
  const std::optional<GpuVendor> vendor = gpu_vendor_of(target);
  if (!vendor) return "";
  const std::string math = find_gpu_math(*vendor);
  const auto status = platform::file_status(math).value_or(platform::FileStatus{});
  return fmt::format("{} {} {} {}", *vendor == GpuVendor::amd && amdgpu_keeps_ir(), status.size,
                     status.modified.time_since_epoch().count(), math);
}

}  // namespace kiln
